package io.walhouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/** Writes to Postgres in rounds until it is closed. Closing throws if a write has failed. */
public final class BackgroundWriter implements AutoCloseable {
  private static final String LASTING_CHANGES =
      """
      INSERT INTO %1$s SELECT g, 'new' FROM generate_series(%2$d, %2$d + 9) g;
      UPDATE %1$s SET v = 'changed ' || id WHERE id BETWEEN %2$d - 10 AND %2$d - 7;
      DELETE FROM %1$s WHERE id = %2$d - 5;
      UPDATE %1$s SET id = -id WHERE id = %2$d - 4;
      SELECT pg_sleep(0.02)""";
  private static final String RANDOM_CHANGES =
      """
      INSERT INTO t VALUES (%1$d, 'inserted') ON CONFLICT (id) DO UPDATE SET v = md5(t.v);
      UPDATE t SET v = md5(v) WHERE id BETWEEN %2$d AND %2$d + 5;
      DELETE FROM t WHERE id = %3$d;
      UPDATE t SET id = %4$d WHERE id = %5$d AND NOT EXISTS (SELECT FROM t WHERE id = %4$d);
      SELECT pg_sleep(0.003)""";

  private final AtomicInteger rounds = new AtomicInteger();
  private final FutureTask<Void> work;
  private volatile boolean closed;

  private BackgroundWriter(PostgresDatabase database, IntFunction<List<String>> transactions) {
    work = new FutureTask<>(() -> write(database, transactions));
    new Thread(work, "writer").start();
  }

  /** The same statement again and again, with a pause after its commit. */
  public static BackgroundWriter repeating(PostgresDatabase database, String sql, Duration pause) {
    List<String> round = List.of(sql, "SELECT pg_sleep(" + pause.toMillis() / 1000.0 + ")");
    return new BackgroundWriter(database, number -> round);
  }

  /**
   * Inserts, updates, deletes and changes keys in tables {@code (id int, v text)}. Each round
   * leaves rows that no later one touches, so a lost change stays visible.
   */
  public static BackgroundWriter lastingChanges(PostgresDatabase database, List<String> tables) {
    return new BackgroundWriter(
        database,
        number ->
            tables.stream()
                .map(table -> LASTING_CHANGES.formatted(table, 1000 + 10 * number))
                .toList());
  }

  /** The same kinds of change, to random keys of {@code t (id int, v text)}. */
  public static BackgroundWriter randomChanges(PostgresDatabase database, int keys) {
    var random = new Random(1);
    return new BackgroundWriter(
        database,
        number ->
            List.of(
                RANDOM_CHANGES.formatted(
                    random.nextInt(keys),
                    random.nextInt(keys),
                    random.nextInt(keys),
                    random.nextInt(2 * keys) - keys / 2,
                    random.nextInt(keys))));
  }

  private Void write(PostgresDatabase database, IntFunction<List<String>> transactions)
      throws SQLException {
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      while (!closed) {
        for (String transaction : transactions.apply(rounds.get())) {
          statement.execute(transaction);
        }
        rounds.incrementAndGet();
      }
    }
    return null;
  }

  /** Waits until that many further rounds have been written. */
  public void awaitRounds(int count) {
    int target = rounds.get() + count;
    Waits.await("more writes").until(() -> work.isDone() || rounds.get() >= target);
  }

  public void assertRunning() {
    assertThat(work).isNotDone();
  }

  @Override
  public void close() {
    closed = true;
    Unchecked.run(work::get);
  }
}
