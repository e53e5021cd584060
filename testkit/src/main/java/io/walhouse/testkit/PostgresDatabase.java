package io.walhouse.testkit;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** A database of a {@link PostgresServer}. Each call uses a connection of its own. */
public record PostgresDatabase(PostgresServer server, String name) implements Database {
  public String jdbcUrl() {
    return "jdbc:postgresql://%s:%d/%s".formatted(server.host(), server.port(), name);
  }

  public Connection connect() {
    return Unchecked.get(this::tryConnect);
  }

  /** For a caller that expects the server to be down at times. */
  public Connection tryConnect() throws SQLException {
    return DriverManager.getConnection(jdbcUrl(), server.user(), server.password());
  }

  @Override
  public void execute(String... statements) {
    Unchecked.run(
        () -> {
          try (Connection connection = connect();
              Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (String sql : statements) {
              statement.execute(sql);
            }
          }
        });
  }

  @Override
  public List<List<String>> query(String sql) {
    return Unchecked.get(
        () -> {
          try (Connection connection = connect();
              Statement statement = connection.createStatement();
              ResultSet result = statement.executeQuery(sql)) {
            var rows = new ArrayList<List<String>>();
            while (result.next()) {
              var row = new ArrayList<String>();
              for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                row.add(result.getString(column));
              }
              rows.add(row);
            }
            return rows;
          }
        });
  }

  /** Ends the database's sessions and drops it with its replication slots. */
  @Override
  public void close() {
    if (!server.isAlive()) {
      return;
    }
    PostgresDatabase maintenance = server.maintenance();
    maintenance.execute("ALTER DATABASE " + name + " ALLOW_CONNECTIONS false");
    String endSessions =
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + name + "'";
    Waits.await("the end of the sessions of " + name)
        .until(() -> maintenance.query(endSessions).isEmpty());
    // This also drops the database's idle slots.
    maintenance.execute("DROP DATABASE " + name);
  }
}
