package io.walhouse.bench;

import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Usage;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Times one contender on one load, and checks its result. */
final class Trial {

  private static final Duration POLL = Duration.ofMillis(100);
  private static final double MEGABYTE = 1 << 20;

  private final Arena arena;

  private Trial(Arena arena) {
    this.arena = arena;
  }

  /** One trial for each contender, in this order. Copies share their source. */
  static void run(
      List<Contender> contenders, Work work, BiConsumer<Contender, Measurement> results) {
    if (work.load().isBacklog()) {
      contenders.forEach(contender -> results.accept(contender, drain(contender, work)));
      return;
    }
    try (var filled = Arena.open(work)) {
      filled.fill();
      filled.target().server().kill();
      for (Contender contender : contenders) {
        try (var clickHouse = ClickHouseServer.start()) {
          Arena arena = filled.again(clickHouse);
          try (Pipeline pipeline = contender.pipeline(arena)) {
            pipeline.prepare();
            results.accept(contender, new Trial(arena).measure(contender, pipeline));
          }
        }
      }
    }
  }

  private static Measurement drain(Contender contender, Work work) {
    try (var arena = Arena.open(work);
        Pipeline pipeline = contender.pipeline(arena)) {
      pipeline.prepare();
      Waits.await("one slot that nothing reads")
          .until(
              () -> arena.source().query("SELECT active FROM pg_replication_slots"),
              List.of(List.of("f"))::equals);
      arena.fill();
      return new Trial(arena).measure(contender, pipeline);
    }
  }

  private Measurement measure(Contender contender, Pipeline pipeline) {
    Destination destination = pipeline.destination(arena);
    Sample launch = sample(pipeline.standBy());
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
      verify(contender, destination);
      return figures(launch, firstVisible, head, end);
    }
  }

  /** A peer's wrong result is told, and timed all the same. */
  private static void verify(Contender contender, Destination destination) {
    try {
      destination.verify();
    } catch (AssertionError e) {
      if (contender.isOurs()) {
        throw e;
      }
      System.out.printf("%n%s has a WRONG RESULT: %.300s%n", contender.title(), e.getMessage());
    }
  }

  private static <T> T poll(Run run, Callable<T> question, Predicate<T> awaited) {
    return Waits.await("the contender")
        .pollInterval(POLL)
        .atMost(Pipeline.TIMEOUT)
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
            Measurement.total(own, pid -> seconds(Usage.cpuTime(pid))),
            seconds(Usage.cpuTime(clickHouse)),
            seconds(Usage.familyCpuTime(arena.source().server().pid()))),
        Measurement.total(own, pid -> Usage.peakRss(pid) / MEGABYTE),
        Usage.peakRss(clickHouse) / MEGABYTE);
  }

  private Measurement figures(Sample launch, long firstVisible, long head, Sample end) {
    long size = arena.work().size();
    double microsPerChange = 1e6 / size;
    return new Measurement(
        (firstVisible - launch.nanos()) / 1e9,
        head < size ? (size - head) / end.secondsSince(firstVisible) : Double.NaN,
        size / end.secondsSince(launch.nanos()),
        new Measurement.Cpu(
            (end.cpu().own() - (Double.isNaN(launch.cpu().own()) ? 0 : launch.cpu().own()))
                * microsPerChange,
            (end.cpu().clickHouse() - launch.cpu().clickHouse()) * microsPerChange,
            (end.cpu().source() - launch.cpu().source()) * microsPerChange),
        end.ownMemory(),
        end.clickHouseMemory());
  }

  private static double seconds(Duration duration) {
    return duration.toNanos() / 1e9;
  }
}
