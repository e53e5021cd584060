package io.walhouse.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.value.Tuple;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Times {@link RowStream} against the driver's two public ways to read rows. Each finds the values
 * of every row. It runs only when named in {@code -Dtest}.
 */
class RowStreamBenchmark {
  private static final int ROWS = 2_000_000;
  private static final int COLUMNS = 8;
  private static final int TRIALS = 5;
  private static final String SELECT = "SELECT * FROM t";

  private record Trial(long wallNanos, long cpuNanos) {}

  @Test
  void compare() throws Exception {
    try (PostgresServer server = PostgresServer.start()) {
      PostgresDatabase database = server.createDatabase();
      database.execute(
          """
          CREATE TABLE t AS SELECT g::bigint AS id, g %% 9 AS qty, (g / 7.0)::numeric(12,2) AS amount, md5(g::text)::uuid AS ref,
            'user' || g || '@example.com' AS email, repeat(md5(g::text), 2) AS note, jsonb_build_object('sku', g) AS attrs,
            now() AS created FROM generate_series(1, %d) g"""
              .formatted(ROWS),
          "VACUUM FREEZE t");
      Map<String, Callable<Long>> readers = new LinkedHashMap<>();
      readers.put("RowStream", () -> stream(database));
      readers.put("ResultSet", () -> fetch(database));
      readers.put("COPY", () -> copy(database));
      Map<String, List<Trial>> trials = new LinkedHashMap<>();
      for (int i = 0; i < TRIALS; i++) {
        for (var reader : readers.entrySet()) {
          trials
              .computeIfAbsent(reader.getKey(), any -> new ArrayList<>())
              .add(time(reader.getValue()));
        }
      }
      trials.forEach(RowStreamBenchmark::printMedians);
    }
  }

  private static Trial time(Callable<Long> reader) throws Exception {
    long cpu = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    long wall = System.nanoTime();
    assertThat(reader.call()).isEqualTo((long) ROWS * COLUMNS);
    return new Trial(
        System.nanoTime() - wall,
        ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - cpu);
  }

  private static void printMedians(String name, List<Trial> trials) {
    long wall = trials.stream().mapToLong(Trial::wallNanos).sorted().toArray()[TRIALS / 2];
    long cpu = trials.stream().mapToLong(Trial::cpuNanos).sorted().toArray()[TRIALS / 2];
    System.out.printf(
        "%-10s %,9.0f rows/s  %.2f us of own CPU a row%n",
        name, ROWS * 1e9 / wall, cpu / 1e3 / ROWS);
  }

  private static long stream(PostgresDatabase database) {
    PostgresSession session = PostgresSession.open(extra -> database.connect(), Map.of());
    RowStream rows = session.stream(SELECT);
    Tuple tuple = new Tuple();
    long values = 0;
    for (ByteSlice row; (row = rows.next()) != null; values += tuple.size()) {
      tuple.readRow(row, COLUMNS);
    }
    session.abort();
    return values;
  }

  private static long fetch(PostgresDatabase database) throws SQLException {
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.setFetchSize(1000);
      long values = 0;
      try (ResultSet rows = statement.executeQuery(SELECT)) {
        while (rows.next()) {
          for (int column = 1; column <= COLUMNS; column++) {
            values += rows.getBytes(column) == null ? 0 : 1;
          }
        }
      }
      return values;
    }
  }

  private static long copy(PostgresDatabase database) throws SQLException {
    try (Connection connection = database.connect()) {
      CopyOut rows =
          connection
              .unwrap(PGConnection.class)
              .getCopyAPI()
              .copyOut("COPY (" + SELECT + ") TO STDOUT");
      long values = 0;
      for (byte[] row; (row = rows.readFromCopy()) != null; ) {
        for (byte next : row) {
          values += next == '\t' || next == '\n' ? 1 : 0;
        }
      }
      return values;
    }
  }
}
