package io.walhouse.it.standalone;

import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.sql.SQLException;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Random inserts, updates, deletes and key changes on {@code t (id int, v text)}, until closed. */
final class Writer implements AutoCloseable {
  private final AtomicBoolean stop = new AtomicBoolean();
  private final AtomicLong written = new AtomicLong();
  private final CompletableFuture<Void> done;

  Writer(PostgresDatabase pg, int keys) {
    done =
        CompletableFuture.runAsync(
            () -> Unchecked.get(() -> write(pg, keys)), work -> new Thread(work).start());
  }

  private long write(PostgresDatabase pg, int keys) throws SQLException {
    var random = new Random(1);
    try (var connection = pg.connect();
        var statement = connection.createStatement()) {
      while (!stop.get()) {
        statement.execute(
            """
            INSERT INTO t VALUES (%1$d, 'inserted') ON CONFLICT (id) DO UPDATE SET v = md5(t.v);
            UPDATE t SET v = md5(v) WHERE id BETWEEN %2$d AND %2$d + 5;
            DELETE FROM t WHERE id = %3$d;
            UPDATE t SET id = %4$d WHERE id = %5$d AND NOT EXISTS (SELECT FROM t WHERE id = %4$d);
            SELECT pg_sleep(0.003)
            """
                .formatted(
                    random.nextInt(keys),
                    random.nextInt(keys),
                    random.nextInt(keys),
                    random.nextInt(2 * keys) - keys / 2,
                    random.nextInt(keys)));
        written.incrementAndGet();
      }
    }
    return written.get();
  }

  /** Waits for that many further transactions. */
  void await(int transactions) {
    long target = written.get() + transactions;
    Waits.await("more writes").until(() -> written.get() >= target || done.isDone());
  }

  @Override
  public void close() {
    stop.set(true);
    done.join();
  }
}
