package io.walhouse.testkit.compare;

import io.walhouse.testkit.ChildProcess;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.pollinterval.IterativePollInterval;

/**
 * Compares rows in Postgres with rows in ClickHouse as multisets, value for value. Columns pair up
 * by name, and both sides must have the same names. It shares no code with the product, so that a
 * mistake there cannot cancel itself out.
 */
public final class Comparison {
  /** About how many rows are held in memory to explain a difference. */
  private static final long EXPLAINED_ROWS = 50_000;

  private record Summary(RowScan.Columns columns, RowSetHash postgres, RowSetHash clickHouse) {
    boolean equal() {
      return columns.match() && postgres.matches(clickHouse);
    }
  }

  private final RowScan scan;

  private Comparison(RowScan scan) {
    this.scan = scan;
  }

  /** A table whose name needs no quotes, against its view {@code <table>_current}. */
  public static Comparison ofTable(
      PostgresDatabase postgres, ClickHouseDatabase clickHouse, String table) {
    return ofTables(postgres, table, clickHouse, table + "_current");
  }

  /** The names are SQL, quoted where they need it. */
  public static Comparison ofTables(
      PostgresDatabase postgres, String table, ClickHouseDatabase clickHouse, String view) {
    return ofQueries(postgres, "SELECT * FROM " + table, clickHouse, "SELECT * FROM " + view);
  }

  public static Comparison ofQueries(
      PostgresDatabase postgres,
      String postgresSql,
      ClickHouseDatabase clickHouse,
      String clickHouseSql) {
    return new Comparison(new RowScan(postgres, postgresSql, clickHouse, clickHouseSql));
  }

  /** Empty if the sides are equal; else the row counts and a sample of the rows that differ. */
  public List<String> differences() {
    Summary summary = summarize();
    if (summary.equal()) {
      return List.of();
    }
    RowScan.Columns columns = summary.columns();
    if (!columns.match()) {
      return List.of(
          "columns are %s in Postgres but %s in ClickHouse"
              .formatted(columns.postgres(), columns.clickHouse()));
    }
    var lines = new ArrayList<String>();
    lines.add(
        "rows differ: Postgres has %d, ClickHouse has %d"
            .formatted(summary.postgres().rows(), summary.clickHouse().rows()));
    lines.addAll(explain(summary));
    return lines;
  }

  public void assertEqual() {
    assertEqual(new ChildProcess[0]);
  }

  /** Waits until the sides are equal. Fails at once, with its output, if a given process ends. */
  public void awaitEqual(ChildProcess... processes) {
    awaitEqual(Duration.ofMinutes(1L + Waits.LOAD), processes);
  }

  public void awaitEqual(Duration timeout, ChildProcess... processes) {
    await(timeout, () -> Stream.of(processes).forEach(ChildProcess::assertAlive), processes);
  }

  /** Fails at once when {@code health} throws. */
  public void awaitEqual(Duration timeout, Runnable health) {
    await(timeout, health);
  }

  private void await(Duration timeout, Runnable health, ChildProcess... processes) {
    try {
      Waits.await("equal rows")
          .atMost(timeout)
          .pollInterval(new IterativePollInterval(Comparison::backOff, Duration.ofMillis(50)))
          // The view may not exist yet, or a server may be coming back.
          .ignoreExceptionsInstanceOf(IllegalStateException.class)
          .failFast(health::run)
          .until(() -> summarize().equal());
    } catch (ConditionTimeoutException e) {
      assertEqual(processes);
    }
    health.run();
  }

  private static Duration backOff(Duration pause) {
    return Duration.ofMillis(Math.min(1_000, pause.toMillis() * 5 / 4));
  }

  private void assertEqual(ChildProcess[] witnesses) {
    var outputs = new StringBuilder();
    for (ChildProcess process : witnesses) {
      outputs
          .append("\nOutput of process ")
          .append(process.pid())
          .append(":\n")
          .append(process.output());
    }
    List<String> differences;
    try {
      differences = differences();
    } catch (IllegalStateException e) {
      throw new AssertionError("Cannot compare: " + e.getMessage() + outputs, e);
    }
    if (!differences.isEmpty()) {
      throw new AssertionError(
          "%s and %s disagree:\n  %s%s"
              .formatted(
                  scan.postgresSql(),
                  scan.clickHouseSql(),
                  String.join("\n  ", differences),
                  outputs));
    }
  }

  private Summary summarize() {
    var postgres = new RowSetHash();
    var clickHouse = new RowSetHash();
    return new Summary(scan.run(postgres::add, clickHouse::add), postgres, clickHouse);
  }

  private List<String> explain(Summary summary) {
    RowSetHash postgres = summary.postgres();
    long rows = Math.max(1, Math.max(postgres.rows(), summary.clickHouse().rows()));
    long affordable = Math.max(1, EXPLAINED_ROWS * RowSetHash.BUCKETS / rows);
    BitSet suspects = postgres.differingBuckets(summary.clickHouse(), affordable);
    var differences = new RowDifferences();
    RowScan.Columns columns =
        scan.run(
            only(suspects, postgres, differences::addPostgres),
            only(suspects, postgres, differences::addClickHouse));
    return differences.describe(columns.postgres());
  }

  private static Consumer<List<String>> only(
      BitSet buckets, RowSetHash hashing, Consumer<List<String>> rows) {
    return row -> {
      if (buckets.get(hashing.bucketOf(row))) {
        rows.accept(row);
      }
    };
  }
}
