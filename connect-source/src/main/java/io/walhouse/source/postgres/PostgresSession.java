package io.walhouse.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.runtime.Polling;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.postgresql.PGConnection;

/** One connection, with the settings pinned that decide how Postgres writes values. */
public final class PostgresSession implements AutoCloseable {
  private static final String PINNED =
      """
      SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET TimeZone = 'UTC';
      SET extra_float_digits = 3; SET bytea_output = hex; SET lc_monetary = 'C';
      SET standard_conforming_strings = on; SET row_security = off; SET statement_timeout = 0;
      SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;
      SET synchronous_commit = local; SET default_transaction_isolation = 'read committed'
      """;

  private static final Polling VISIBILITY = Polling.every(Duration.ofMillis(200));

  private final Connection connection;

  private PostgresSession(Connection connection) {
    this.connection = connection;
  }

  public static PostgresSession open(SessionFactory sessions, Map<String, String> extra) {
    PostgresSession session;
    try {
      session = new PostgresSession(sessions.connect(extra));
    } catch (SQLException e) {
      throw PostgresException.whileConnecting(e);
    }
    try {
      // The WAL sender of an older server takes one statement at a time.
      (extra.containsKey("replication") ? Stream.of(PINNED.split(";", -1)) : Stream.of(PINNED))
          .forEach(session::execute);
      if (session.version() >= 17) {
        session.execute("SET transaction_timeout = 0");
      }
      return session;
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** The server's major version. */
  public int version() {
    return call(() -> connection.getMetaData().getDatabaseMajorVersion());
  }

  /**
   * Whether this release has the bug by which a WAL sender may never notice that a table was
   * published.
   */
  public boolean missesInvalidations() {
    int minor = call(() -> connection.getMetaData().getDatabaseMinorVersion());
    return switch (version()) {
      case 14 -> minor < 18;
      case 15 -> minor < 13;
      case 16 -> minor < 9;
      case 17 -> minor < 5;
      default -> version() < 14;
    };
  }

  public void execute(String sql) {
    call(
        () -> {
          try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            return statement.execute(sql);
          }
        });
  }

  /** The rows of the last query. Statements before it take no round trip of their own. */
  public <T> List<T> list(String sql, RowReader<T> reader) {
    return call(
        () -> {
          try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            List<T> result = new ArrayList<>();
            ResultSet rows = lastResult(statement, sql);
            while (rows.next()) {
              result.add(reader.read(rows));
            }
            return result;
          }
        });
  }

  private static ResultSet lastResult(Statement statement, String sql) throws SQLException {
    ResultSet last = null;
    for (boolean rows = statement.execute(sql);
        rows || statement.getUpdateCount() >= 0;
        rows = statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
      last = rows ? statement.getResultSet() : last;
    }
    return requireNonNull(last, "No query");
  }

  /** The first row as texts; empty if there is none. */
  public List<String> texts(String sql) {
    return first(
            sql,
            row -> {
              List<String> values = new ArrayList<>();
              for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                values.add(row.getString(i));
              }
              return values;
            })
        .orElse(List.of());
  }

  public <T> Optional<T> first(String sql, RowReader<T> reader) {
    return list(sql, reader).stream().findFirst();
  }

  /** The one value of a query, as text; empty for NULL. */
  public String text(String sql) {
    return first(sql, row -> requireNonNullElse(row.getString(1), "")).orElseThrow();
  }

  /** Streams the rows of a query. Close the session to stop early. */
  public RowStream stream(String select) {
    return call(() -> new RowStream(connection, select));
  }

  /** Has all that the server sends from now on pass through a filter, after any TLS. */
  public void filterInput(UnaryOperator<InputStream> filter) {
    call(
        () -> {
          new DriverStream(connection).filterInput(filter);
          return true;
        });
  }

  public TransactionSnapshot snapshot() {
    return TransactionSnapshot.parse(text("SELECT txid_current_snapshot()"));
  }

  /** Waits until these transactions have ended, for every snapshot taken from now on. */
  public void awaitVisible(int... xids) throws InterruptedException {
    if (xids.length > 0) {
      VISIBILITY.until(() -> snapshot().seesAll(xids));
    }
  }

  /** A position beyond every commit so far. */
  public long currentLsn() {
    return Lsn.parse(text("SELECT pg_current_wal_insert_lsn()"));
  }

  /** Writes to the WAL and returns a position that the stream is sure to reach. */
  public long writeMarker() {
    return writeMarkerAfter(0);
  }

  /** Like {@link #writeMarker}, but returns 0 if the WAL ends at or before {@code lsn}. */
  public long writeMarkerAfter(long lsn) {
    String sql =
        "SELECT pg_logical_emit_message(true, 'walhouse', '') WHERE pg_current_wal_insert_lsn() > '%s'";
    return first(sql.formatted(Lsn.format(lsn)), row -> Lsn.parse(row.getString(1))).orElse(0L);
  }

  public PGConnection driver() {
    return call(() -> connection.unwrap(PGConnection.class));
  }

  /** Cuts the connection. Safe from any thread, also while another is blocked on it. */
  public void abort() {
    call(
        () -> {
          connection.abort(Runnable::run);
          return true;
        });
  }

  @Override
  public void close() {
    call(
        () -> {
          connection.close();
          return true;
        });
  }

  public static <T> T call(Call<T> call) {
    try {
      return call.run();
    } catch (SQLException e) {
      throw new PostgresException(e);
    }
  }

  /** A JDBC call. */
  public interface Call<T> {
    T run() throws SQLException;
  }

  /** Reads the current row. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }
}
