package io.walhouse.it.faults;

import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import java.sql.Connection;
import java.sql.Statement;

/** A transaction of the application that stays open while a test goes on. */
final class OpenTransaction implements AutoCloseable {
  private final Connection connection;

  OpenTransaction(PostgresDatabase pg, String first) {
    connection = pg.connect();
    run("BEGIN; " + first);
  }

  void commit(String last) {
    run(last + "; COMMIT");
  }

  private void run(String sql) {
    Unchecked.run(
        () -> {
          try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
          }
        });
  }

  @Override
  public void close() {
    Unchecked.run(connection::close);
  }
}
