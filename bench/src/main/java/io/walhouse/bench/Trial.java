package io.walhouse.bench;

import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Usage;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.LongToDoubleFunction;
import java.util.function.Predicate;

/** Times one contender on one load, on new servers, and checks its result. */
final class Trial {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration TIMEOUT = Duration.ofHours(1);
  private static final double MEGABYTE = 1 << 20;

  // No background work of Postgres shall fall into the time of one contender and not another.
  private static final Map<String, String> QUIET_POSTGRES =
      Map.of("autovacuum", "off", "checkpoint_timeout", "1d", "max_wal_size", "100GB");

  private final Arena arena;
  private final Pipeline pipeline;

  private Trial(Arena arena, Contender contender) {
    this.arena = arena;
    this.pipeline = contender.pipeline(arena);
  }

  static Measurement run(
      Contender contender, Shape shape, Load load, long size, List<String> jarFlags) {
    try (var postgres = PostgresServer.start(QUIET_POSTGRES);
        var clickHouse = ClickHouseServer.start()) {
      var arena =
          new Arena(
              shape, load, size, postgres.createDatabase(), clickHouse.createDatabase(), jarFlags);
      var trial = new Trial(arena, contender);
      try (Pipeline unused = trial.pipeline) {
        trial.setUp();
        return trial.measure();
      }
    }
  }

  private void setUp() {
    PostgresDatabase source = arena.source();
    arena.shape().create(source);
    pipeline.prepare();
    if (arena.load().isBacklog()) {
      Waits.await("one slot that nothing reads")
          .until(
              () -> source.query("SELECT active FROM pg_replication_slots"),
              List.of(List.of("f"))::equals);
    }
    arena.load().write(source, arena.size());
    if (arena.load().isBacklog()) {
      arena.shape().addSentinel(source);
    } else {
      source.execute("VACUUM ANALYZE");
    }
    source.execute("CHECKPOINT");
  }

  private Measurement measure() {
    Destination destination = pipeline.destination();
    Sample launch = sample(List.of());
    try (Run run = pipeline.launch()) {
      long head = poll(run, destination::progress, changes -> changes > 0);
      long firstVisible = System.nanoTime();
      poll(run, destination::hasEnd, Boolean::booleanValue);
      // The sample comes first, so that the slow question's time does not count.
      Sample end =
          Waits.await("the rows before the end")
              .failFast(run::check)
              .until(() -> sample(run.processes()), sample -> destination.isComplete());
      run.finish();
      destination.verify();
      return figures(launch, firstVisible, head, end);
    }
  }

  private static <T> T poll(Run run, Callable<T> question, Predicate<T> awaited) {
    return Waits.await("the contender")
        .pollInterval(POLL)
        .atMost(TIMEOUT)
        .failFast(run::check)
        .until(question, awaited);
  }

  /** A moment, with CPU seconds and peak megabytes up to it. */
  private record Sample(
      long nanos, Measurement.Cpu cpu, double ownMemory, double clickHouseMemory) {
    double secondsSince(long earlierNanos) {
      return (nanos - earlierNanos) / 1e9;
    }
  }

  private Sample sample(List<Long> own) {
    long clickHouse = arena.target().server().pid();
    return new Sample(
        System.nanoTime(),
        new Measurement.Cpu(
            total(own, pid -> seconds(Usage.cpuTime(pid))),
            seconds(Usage.cpuTime(clickHouse)),
            seconds(Usage.familyCpuTime(arena.source().server().pid()))),
        total(own, pid -> Usage.peakRss(pid) / MEGABYTE),
        Usage.peakRss(clickHouse) / MEGABYTE);
  }

  private Measurement figures(Sample launch, long firstVisible, long head, Sample end) {
    long size = arena.size();
    double microsPerChange = 1e6 / size;
    return new Measurement(
        (firstVisible - launch.nanos()) / 1e9,
        head < size ? (size - head) / end.secondsSince(firstVisible) : Double.NaN,
        size / end.secondsSince(launch.nanos()),
        new Measurement.Cpu(
            end.cpu().own() * microsPerChange,
            (end.cpu().clickHouse() - launch.cpu().clickHouse()) * microsPerChange,
            (end.cpu().source() - launch.cpu().source()) * microsPerChange),
        end.ownMemory(),
        end.clickHouseMemory());
  }

  private static double total(List<Long> processes, LongToDoubleFunction figure) {
    return processes.stream()
        .mapToDouble(figure::applyAsDouble)
        .reduce(Double::sum)
        .orElse(Double.NaN);
  }

  private static double seconds(Duration duration) {
    return duration.toNanos() / 1e9;
  }
}
