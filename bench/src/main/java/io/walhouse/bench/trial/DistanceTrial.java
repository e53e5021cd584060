package io.walhouse.bench.trial;

import io.walhouse.bench.pipeline.MeasuredPipeline;
import io.walhouse.bench.pipeline.ProgressProbe;
import io.walhouse.bench.pipeline.WalhousePipeline;
import io.walhouse.bench.workload.TableShape;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.bench.workload.Workload;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/**
 * Times the same work with both servers next to Walhouse, and with each of them far away. Every
 * time counts from the launch of a JVM, and a near server is reached without a proxy.
 */
public final class DistanceTrial implements AutoCloseable {
  /** Which server is far away. */
  public enum Far {
    NEITHER,
    POSTGRES,
    CLICKHOUSE
  }

  /** What is timed. */
  public enum Step {
    FIRST_START("First start, until a row is visible"),
    COPY("First backfill"),
    VERIFY("Verify"),
    RESTART("Restart, until a change is visible"),
    REREADS("Backlog with re-reads");

    private final String title;

    Step(String title) {
      this.title = title;
    }

    public String title() {
      return title;
    }
  }

  /** One result. */
  public record Timing(Step step, Far far, double seconds) {}

  private final Far far;
  private final TrialDatabases databases;
  private final TcpProxy proxy;
  private final WalhousePipeline pipeline;
  private final Consumer<Timing> results;

  /** Each trial has a slot, a publication and a ClickHouse database of its own. */
  private DistanceTrial(
      TrialDatabases shared, Far far, Duration roundTrip, Consumer<Timing> results) {
    this.far = far;
    this.results = results;
    ClickHouseDatabase target = shared.target().server().createDatabase();
    databases = new TrialDatabases(shared.workload(), shared.source(), target);
    proxy =
        TcpProxy.delaying(
            far == Far.POSTGRES ? shared.source().server().port() : target.server().port(),
            roundTrip);
    var variables =
        new HashMap<>(Map.of("CDC_SLOT", target.name(), "CDC_PUBLICATION", target.name()));
    if (far == Far.POSTGRES) {
      variables.put("DB_PORT", String.valueOf(proxy.port()));
    } else if (far == Far.CLICKHOUSE) {
      variables.put("CH_CONNECTION", target.url(proxy));
    }
    pipeline = new WalhousePipeline(databases, variables);
  }

  /** Times a first start, its backfill, verify and a restart. Throws if a result is wrong. */
  public static void ofTable(
      Workload workload, List<Far> places, Duration roundTrip, Consumer<Timing> results) {
    try (var shared = TrialDatabases.open(workload)) {
      shared.fill();
      for (Far far : places) {
        try (var trial = new DistanceTrial(shared, far, roundTrip, results)) {
          trial.copyAndVerify();
          trial.restart();
        }
      }
    }
  }

  /** Times a backlog. Throws if a result is wrong. */
  public static void ofBacklog(
      Workload workload, List<Far> places, Duration roundTrip, Consumer<Timing> results) {
    try (var shared = TrialDatabases.open(workload)) {
      List<DistanceTrial> trials =
          places.stream().map(far -> new DistanceTrial(shared, far, roundTrip, results)).toList();
      trials.forEach(trial -> trial.pipeline.prepare());
      shared.fill();
      for (DistanceTrial trial : trials) {
        try (trial) {
          trial.drain();
        }
      }
    }
  }

  private void copyAndVerify() {
    ProgressProbe probe = pipeline.progressProbe(databases);
    long launch = System.nanoTime();
    try (var run = pipeline.start("run")) {
      time(Step.FIRST_START, launch, run, () -> probe.progress() > 0);
      time(Step.COPY, launch, run, probe::hasEnd);
      pipeline.awaitBackfills();
      // The merges that the backfill has put off must not slow one verify and not the other.
      probe.verify();
      Waits.await("the merges")
          .until(() -> databases.target().number("SELECT count() FROM system.merges") == 0);
      results.accept(
          new Timing(
              Step.VERIFY, far, VerifyTrial.verifySeconds(pipeline, databases.workload().size())));
      run.terminate();
    }
  }

  private void restart() {
    TableShape shape = databases.workload().shape();
    shape.addSentinel(databases.source());
    String arrived =
        "SELECT count() FROM %s_current WHERE %s"
            .formatted(shape.table(), shape.sentinel(databases.source()));
    long launch = System.nanoTime();
    try (var run = pipeline.start("run")) {
      time(Step.RESTART, launch, run, () -> databases.target().number(arrived) == 1);
    }
    databases.source().execute("SELECT remove_row(" + TableShape.SENTINEL + ")");
  }

  private void drain() {
    ProgressProbe probe = pipeline.progressProbe(databases);
    long launch = System.nanoTime();
    try (var run = pipeline.start("run")) {
      time(Step.REREADS, launch, run, probe::hasEnd);
      run.terminate();
      probe.verify();
    }
  }

  private void time(Step step, long launch, WalhouseProcess run, Callable<Boolean> done) {
    Waits.await(step.title())
        .pollInterval(Duration.ofMillis(100))
        .atMost(MeasuredPipeline.TIMEOUT)
        .failFast(run::assertAlive)
        .until(done);
    results.accept(new Timing(step, far, (System.nanoTime() - launch) / 1e9));
  }

  @Override
  public void close() {
    pipeline.close();
    proxy.close();
    databases.target().close();
  }
}
