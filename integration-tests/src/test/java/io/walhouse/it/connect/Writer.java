package io.walhouse.it.connect;

import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Inserts, updates, deletes and changes keys in tables {@code (id int, v text)} until it is closed.
 * Each round leaves rows that no later one touches, so a lost change stays visible.
 */
final class Writer implements AutoCloseable {
  private static final String ROUND =
      """
      INSERT INTO %1$s SELECT g, 'new' FROM generate_series(%2$d, %2$d + 9) g;
      UPDATE %1$s SET v = 'changed ' || id WHERE id BETWEEN %2$d - 10 AND %2$d - 7;
      DELETE FROM %1$s WHERE id = %2$d - 5;
      UPDATE %1$s SET id = -id WHERE id = %2$d - 4;
      SELECT pg_sleep(0.02)""";

  private final AtomicInteger rounds = new AtomicInteger();
  private final FutureTask<Void> work;
  private volatile boolean closed;

  Writer(PostgresDatabase database, List<String> tables) {
    work =
        new FutureTask<>(
            () -> {
              try (Connection connection = database.connect();
                  Statement statement = connection.createStatement()) {
                while (!closed) {
                  int first = 1000 + 10 * rounds.getAndIncrement();
                  for (String table : tables) {
                    statement.execute(ROUND.formatted(table, first));
                  }
                }
              }
              return null;
            });
    new Thread(work, "writer").start();
  }

  /** Waits until a few more rounds have been written. */
  void awaitMore() {
    int target = rounds.get() + 5;
    Waits.await("more writes").until(() -> work.isDone() || rounds.get() >= target);
  }

  @Override
  public void close() {
    closed = true;
    Unchecked.run(work::get);
  }
}
