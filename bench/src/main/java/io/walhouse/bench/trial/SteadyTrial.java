package io.walhouse.bench.trial;

import io.walhouse.bench.pipeline.MeasuredPipeline;
import io.walhouse.bench.pipeline.PipelineKind;
import io.walhouse.bench.pipeline.RunningPipeline;
import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TableShape;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.bench.workload.Workload;
import io.walhouse.bench.workload.WritePattern;
import io.walhouse.testkit.ProcessUsage;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Commits rows at a fixed rate, and times each from its commit until ClickHouse shows it. */
public final class SteadyTrial {
  private static final Duration IDLE = Duration.ofSeconds(10);
  private static final double MEGABYTE = 1 << 20;

  private final TrialDatabases databases;
  private final RunningPipeline running;
  private final String view;

  private final AtomicLongArray committed;
  private int seen;

  /**
   * What was measured in one period.
   *
   * @param latencies sorted, in nanoseconds, of the rows that became visible
   * @param parts the table's active ones at the end, as is the resident memory in megabytes
   */
  public record Period(
      Duration end,
      List<Long> latencies,
      long parts,
      double ownMemory,
      double clickHouseMemory,
      double ownCores,
      double clickHouseCores) {
    public double latencyMillis(double quantile) {
      return latencies.isEmpty()
          ? Double.NaN
          : latencies.get((int) (quantile * (latencies.size() - 1))) / 1e6;
    }
  }

  private SteadyTrial(TrialDatabases databases, RunningPipeline running, ExpectedTable expected) {
    this.databases = databases;
    this.running = running;
    view = expected.current();
    committed = new AtomicLongArray((int) databases.workload().size());
  }

  /** Reports the loaded periods and then an idle one. Throws unless the result is right. */
  public static void run(
      PipelineKind kind,
      int rate,
      Duration pause,
      Duration period,
      int periods,
      Consumer<Period> report) {
    var workload =
        new Workload(
            new TableShape("orders"), WritePattern.SINGLE, rate * period.toSeconds() * periods);
    try (var databases = TrialDatabases.open(workload);
        MeasuredPipeline pipeline = kind.pipeline(databases)) {
      pipeline.prepare();
      try (RunningPipeline running = pipeline.launch()) {
        var trial = new SteadyTrial(databases, running, pipeline.expectedTables().get(0));
        databases.source().execute("SELECT add_rows(0, 0)");
        Waits.await("the first row")
            .failFast(running::check)
            .until(() -> databases.target().number("SELECT count() FROM " + trial.view) > 0);

        long start = System.nanoTime();
        var writer =
            CompletableFuture.runAsync(() -> Unchecked.run(() -> trial.write(start, rate)));
        for (int i = 1; i <= periods; i++) {
          report.accept(trial.watch(start, pause, period.multipliedBy(i)));
        }
        writer.join();
        Comparison.ofTables(databases.source(), databases.table(), databases.target(), trial.view)
            .awaitEqual(Duration.ofMinutes(10), running::check);
        report.accept(trial.idle(period.compareTo(IDLE) < 0 ? period : IDLE));
      }
    }
  }

  private void write(long start, int rate) throws SQLException {
    try (Connection connection = databases.source().connect();
        PreparedStatement insert = connection.prepareStatement("SELECT add_rows(?, ?)")) {
      for (int row = 0; row < committed.length(); row++) {
        LockSupport.parkNanos(start + row * 1_000_000_000L / rate - System.nanoTime());
        insert.setLong(1, row + 1L);
        insert.setLong(2, row + 1L);
        // Taken before the commit, so that it is set by the time the row is visible.
        committed.set(row, System.nanoTime());
        insert.execute();
      }
    }
  }

  private Period idle(Duration length) {
    return measure(
        Duration.ZERO,
        () -> {
          Unchecked.run(() -> Thread.sleep(length.toMillis()));
          return List.of();
        });
  }

  private Period watch(long start, Duration pause, Duration end) {
    return measure(
        end,
        () -> {
          List<Long> latencies = new ArrayList<>();
          while (System.nanoTime() - start < end.toNanos()) {
            running.check();
            long highest =
                databases.target().number("SELECT max(id) FROM " + view + " WHERE id >= " + seen);
            for (long now = System.nanoTime(); seen < highest; seen++) {
              latencies.add(now - committed.get(seen));
            }
            LockSupport.parkNanos(pause.toNanos());
          }
          return latencies;
        });
  }

  private Period measure(Duration end, Supplier<List<Long>> period) {
    List<Long> clickHouse = List.of(databases.target().server().pid());
    double own = cpuSeconds(running.processes());
    double server = cpuSeconds(clickHouse);
    long start = System.nanoTime();
    List<Long> latencies = period.get();
    double seconds = (System.nanoTime() - start) / 1e9;
    return new Period(
        end,
        latencies.stream().sorted().toList(),
        databases
            .target()
            .number(
                "SELECT count() FROM system.parts WHERE active AND table = '"
                    + databases.table()
                    + "'"),
        megabytes(running.processes()),
        megabytes(clickHouse),
        (cpuSeconds(running.processes()) - own) / seconds,
        (cpuSeconds(clickHouse) - server) / seconds);
  }

  private static double cpuSeconds(List<Long> processes) {
    return Measurement.total(processes, pid -> ProcessUsage.cpuTime(pid).toNanos() / 1e9);
  }

  private static double megabytes(List<Long> processes) {
    return Measurement.total(processes, pid -> ProcessUsage.rss(pid) / MEGABYTE);
  }
}
