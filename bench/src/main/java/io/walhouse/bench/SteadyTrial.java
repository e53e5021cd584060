package io.walhouse.bench;

import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Usage;
import io.walhouse.testkit.Waits;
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
final class SteadyTrial {
  private static final Duration IDLE = Duration.ofSeconds(10);
  private static final double MEGABYTE = 1 << 20;

  private final Arena arena;
  private final Run run;
  private final String view;

  private final AtomicLongArray committed;
  private int seen;

  /**
   * @param latencies sorted, in nanoseconds, of the rows that became visible
   * @param parts the table's active ones at the end, as is the resident memory in megabytes
   */
  record Period(
      Duration end,
      List<Long> latencies,
      long parts,
      double ownMemory,
      double clickHouseMemory,
      double ownCores,
      double clickHouseCores) {
    double latencyMillis(double quantile) {
      return latencies.isEmpty()
          ? Double.NaN
          : latencies.get((int) (quantile * (latencies.size() - 1))) / 1e6;
    }
  }

  private SteadyTrial(Arena arena, Run run, Copy copy) {
    this.arena = arena;
    this.run = run;
    view = copy.current();
    committed = new AtomicLongArray((int) arena.work().size());
  }

  /** Reports the loaded periods and then an idle one. Throws unless the result is right. */
  static void run(
      Contender contender,
      int rate,
      Duration pause,
      Duration period,
      int periods,
      Consumer<Period> report) {
    var work = new Work(new Shape("orders"), Load.SINGLE, rate * period.toSeconds() * periods);
    try (var arena = Arena.open(work);
        Pipeline pipeline = contender.pipeline(arena)) {
      pipeline.prepare();
      try (Run run = pipeline.launch()) {
        var trial = new SteadyTrial(arena, run, pipeline.copies().get(0));
        arena.source().execute("SELECT add_rows(0, 0)");
        Waits.await("the first row")
            .failFast(run::check)
            .until(() -> arena.target().number("SELECT count() FROM " + trial.view) > 0);

        long start = System.nanoTime();
        var writer =
            CompletableFuture.runAsync(() -> Unchecked.run(() -> trial.write(start, rate)));
        for (int i = 1; i <= periods; i++) {
          report.accept(trial.watch(start, pause, period.multipliedBy(i)));
        }
        writer.join();
        Comparison.ofTables(arena.source(), arena.table(), arena.target(), trial.view)
            .awaitEqual(Duration.ofMinutes(10), run::check);
        report.accept(trial.idle(period.compareTo(IDLE) < 0 ? period : IDLE));
      }
    }
  }

  private void write(long start, int rate) throws SQLException {
    try (Connection connection = arena.source().connect();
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
            run.check();
            long highest =
                arena.target().number("SELECT max(id) FROM " + view + " WHERE id >= " + seen);
            for (long now = System.nanoTime(); seen < highest; seen++) {
              latencies.add(now - committed.get(seen));
            }
            LockSupport.parkNanos(pause.toNanos());
          }
          return latencies;
        });
  }

  private Period measure(Duration end, Supplier<List<Long>> period) {
    List<Long> clickHouse = List.of(arena.target().server().pid());
    double own = cpuSeconds(run.processes());
    double server = cpuSeconds(clickHouse);
    long start = System.nanoTime();
    List<Long> latencies = period.get();
    double seconds = (System.nanoTime() - start) / 1e9;
    return new Period(
        end,
        latencies.stream().sorted().toList(),
        arena
            .target()
            .number(
                "SELECT count() FROM system.parts WHERE active AND table = '"
                    + arena.table()
                    + "'"),
        megabytes(run.processes()),
        megabytes(clickHouse),
        (cpuSeconds(run.processes()) - own) / seconds,
        (cpuSeconds(clickHouse) - server) / seconds);
  }

  private static double cpuSeconds(List<Long> processes) {
    return Measurement.total(processes, pid -> Usage.cpuTime(pid).toNanos() / 1e9);
  }

  private static double megabytes(List<Long> processes) {
    return Measurement.total(processes, pid -> Usage.rss(pid) / MEGABYTE);
  }
}
