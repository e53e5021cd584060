package io.walhouse.it.verify;

import io.walhouse.testkit.PostgresDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs statements over and over, until it is closed. */
final class Writer implements AutoCloseable {
  private final AtomicBoolean closed = new AtomicBoolean();
  private final CompletableFuture<Void> end;

  Writer(PostgresDatabase database, String sql) {
    end = CompletableFuture.runAsync(() -> write(database, sql), work -> new Thread(work).start());
  }

  private void write(PostgresDatabase database, String sql) {
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      while (!closed.get()) {
        statement.execute(sql + "; SELECT pg_sleep(0.004)");
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    closed.set(true);
    end.join();
  }
}
