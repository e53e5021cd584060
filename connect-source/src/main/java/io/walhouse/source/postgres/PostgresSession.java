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
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** One connection, with the settings pinned that decide how Postgres writes values. */
public final class PostgresSession implements AutoCloseable {
  /** One statement, because the WAL sender of an older server takes no more at a time. */
  private static final String PINNED =
      """
      SELECT pg_backend_pid(), count(set_config(name, value, false)) FROM (VALUES
        ('transaction_timeout', '0'), ('statement_timeout', '0'), ('lock_timeout', '0'),
        ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
        ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'),
        ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('lc_monetary', 'C'),
        ('standard_conforming_strings', 'on'), ('row_security', 'off'), ('synchronous_commit', 'local'),
        ('default_transaction_isolation', 'read committed')) pinned(name, value)
      WHERE current_setting(name, true) IS NOT NULL
      """;

  private static final Polling VISIBILITY = Polling.every(Duration.ofMillis(200));

  /** How long a proxy may take to wake its server. */
  private static final Duration WAKE_TIMEOUT = Duration.ofSeconds(15);

  private static final long WAKE_PAUSE_MILLIS = 500;

  private final Connection connection;

  /** What the next statement takes along, and the readers of the queries among that. */
  private final List<String> deferred = new ArrayList<>();

  private final List<RowReader<?>> deferredReaders = new ArrayList<>();
  private long roundTripNanos = Long.MAX_VALUE;
  private int pid;

  private PostgresSession(Connection connection) {
    this.connection = connection;
  }

  public static PostgresSession open(SessionFactory sessions, Map<String, String> extra) {
    PostgresSession session = new PostgresSession(connect(sessions, extra));
    try {
      session.pid = Integer.parseInt(session.text(PINNED));
      return session;
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  private static Connection connect(SessionFactory sessions, Map<String, String> extra) {
    Instant deadline = Instant.now().plus(WAKE_TIMEOUT);
    while (true) {
      try {
        return sessions.connect(extra);
      } catch (SQLException e) {
        PostgresException failure = PostgresException.whileConnecting(e);
        if (!failure.isRefusedByProxy() || Instant.now().isAfter(deadline)) {
          throw failure;
        }
        try {
          Thread.sleep(WAKE_PAUSE_MILLIS);
        } catch (InterruptedException closing) {
          Thread.currentThread().interrupt();
          throw failure;
        }
      }
    }
  }

  /** The id of the server's process. A proxy may have told the driver another. */
  public int pid() {
    return pid;
  }

  /** The shortest time in which the server has answered so far. */
  public Duration roundTrip() {
    return Duration.ofNanos(roundTripNanos);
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
    var unused = send(sql, last -> true);
  }

  /** The rows of the last query. Statements before it take no round trip of their own. */
  public <T> List<T> list(String sql, RowReader<T> reader) {
    return send(sql, last -> readAll(requireNonNull(last, "No query"), reader));
  }

  /** Has the next statement take this one along, which must return no rows. */
  public void defer(String statement) {
    deferred.add(statement);
  }

  /**
   * Has the next statement take this query along. That statement throws if the query fails. Readers
   * are called in the order of their queries.
   */
  public void defer(String query, RowReader<?> reader) {
    deferred.add(query);
    deferredReaders.add(reader);
  }

  private interface LastResult<T> {
    T read(@Nullable ResultSet rows) throws SQLException;
  }

  private <T> T send(String sql, LastResult<T> last) {
    deferred.add(sql);
    String all = String.join(";\n", deferred);
    List<RowReader<?>> readers = List.copyOf(deferredReaders);
    deferred.clear();
    deferredReaders.clear();
    return call(
        () -> {
          try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            long start = System.nanoTime();
            List<ResultSet> results = results(statement, all);
            roundTripNanos = Math.min(roundTripNanos, System.nanoTime() - start);
            for (int i = 0; i < readers.size(); i++) {
              var unused = readAll(results.get(i), readers.get(i));
            }
            return last.read(results.isEmpty() ? null : results.get(results.size() - 1));
          }
        });
  }

  private static List<ResultSet> results(Statement statement, String sql) throws SQLException {
    List<ResultSet> results = new ArrayList<>();
    for (boolean rows = statement.execute(sql);
        rows || statement.getUpdateCount() >= 0;
        rows = statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
      if (rows) {
        results.add(statement.getResultSet());
      }
    }
    return results;
  }

  private static <T> List<T> readAll(ResultSet rows, RowReader<T> reader) throws SQLException {
    List<T> all = new ArrayList<>();
    while (rows.next()) {
      all.add(reader.read(rows));
    }
    return all;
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
  RowStream stream(String select) {
    return stream(select, 1);
  }

  RowStream stream(String statements, int results) {
    return call(() -> new RowStream(connection, statements, results));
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
    return WalMarker.write(this).lsn();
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
