package io.walhouse.bench.trial;

import io.walhouse.bench.pipeline.MeasuredPipeline;
import io.walhouse.bench.pipeline.PipelineKind;
import io.walhouse.bench.pipeline.ProgressProbe;
import io.walhouse.bench.pipeline.RunningPipeline;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.bench.workload.Workload;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.ProcessUsage;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Times one pipeline on one load, and checks its result. */
public final class ThroughputTrial {

  private static final Duration POLL = Duration.ofMillis(100);
  private static final double MEGABYTE = 1 << 20;

  private final TrialDatabases databases;

  private ThroughputTrial(TrialDatabases databases) {
    this.databases = databases;
  }

  /** One trial for each pipeline, in this order. Backfill trials share one filled Postgres. */
  public static void run(
      List<PipelineKind> contenders,
      Workload workload,
      BiConsumer<PipelineKind, Measurement> results) {
    if (workload.pattern().isBacklog()) {
      contenders.forEach(kind -> results.accept(kind, drain(kind, workload)));
      return;
    }
    try (var filled = TrialDatabases.open(workload)) {
      filled.fill();
      filled.target().server().kill();
      for (PipelineKind kind : contenders) {
        try (var clickHouse = ClickHouseServer.start()) {
          TrialDatabases databases = filled.withNewClickHouse(clickHouse);
          try (MeasuredPipeline pipeline = kind.pipeline(databases)) {
            pipeline.prepare();
            results.accept(kind, new ThroughputTrial(databases).measure(kind, pipeline));
          }
        }
      }
    }
  }

  private static Measurement drain(PipelineKind kind, Workload workload) {
    try (var databases = TrialDatabases.open(workload);
        MeasuredPipeline pipeline = kind.pipeline(databases)) {
      pipeline.prepare();
      Waits.await("one slot that nothing reads")
          .until(
              () -> databases.source().query("SELECT active FROM pg_replication_slots"),
              List.of(List.of("f"))::equals);
      databases.fill();
      return new ThroughputTrial(databases).measure(kind, pipeline);
    }
  }

  private Measurement measure(PipelineKind kind, MeasuredPipeline pipeline) {
    ProgressProbe probe = pipeline.progressProbe(databases);
    Sample launch = sample(pipeline.startBeforeTiming());
    try (RunningPipeline running = pipeline.launch()) {
      long head = poll(running, probe::progress, changes -> changes > 0);
      long firstVisible = System.nanoTime();
      poll(running, probe::hasEnd, Boolean::booleanValue);
      // The sample is taken before the slow completeness query, so that the query is not timed.
      Sample end =
          Waits.await("the rows before the end")
              .failFast(running::check)
              .until(() -> sample(running.processes()), sample -> probe.isComplete());
      running.finish();
      verify(kind, probe);
      return figures(launch, firstVisible, head, end);
    }
  }

  /** A wrong result of another tool is printed, and its figures are still reported. */
  private static void verify(PipelineKind kind, ProgressProbe probe) {
    try {
      probe.verify();
    } catch (AssertionError e) {
      if (kind.isOurs()) {
        throw e;
      }
      System.out.printf("%n%s has a WRONG RESULT: %.300s%n", kind.title(), e.getMessage());
    }
  }

  private static <T> T poll(RunningPipeline running, Callable<T> question, Predicate<T> awaited) {
    return Waits.await("the pipeline")
        .pollInterval(POLL)
        .atMost(MeasuredPipeline.TIMEOUT)
        .failFast(running::check)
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
    long clickHouse = databases.target().server().pid();
    return new Sample(
        System.nanoTime(),
        new Measurement.Cpu(
            Measurement.total(own, pid -> seconds(ProcessUsage.cpuTime(pid))),
            seconds(ProcessUsage.cpuTime(clickHouse)),
            seconds(ProcessUsage.familyCpuTime(databases.source().server().pid()))),
        Measurement.total(own, pid -> ProcessUsage.peakRss(pid) / MEGABYTE),
        ProcessUsage.peakRss(clickHouse) / MEGABYTE);
  }

  private Measurement figures(Sample launch, long firstVisible, long head, Sample end) {
    long size = databases.workload().size();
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
