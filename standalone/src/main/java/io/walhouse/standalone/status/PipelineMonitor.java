package io.walhouse.standalone.status;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Watches the pipelines of this process, together and one by one. */
public final class PipelineMonitor {
  private final ClickHouseWatch clickHouse;
  private final List<PipelineProbe> probes;
  private final StatusOverview all;
  private final List<StatusOverview> each;
  private final Consumer<TableHold> newHolds;
  private final Map<List<@Nullable Object>, Long> announced = new HashMap<>();
  private final CountDownLatch failed = new CountDownLatch(1);

  private PipelineMonitor(
      List<EmbeddedPipeline> pipelines, ConnectorSettings sink, Consumer<TableHold> newHolds) {
    this.newHolds = newHolds;
    RecentWarnings warnings = RecentWarnings.listen();
    clickHouse = new ClickHouseWatch(sink);
    probes = pipelines.stream().map(pipeline -> new PipelineProbe(pipeline, clickHouse)).toList();
    all = new StatusOverview(probes, probes, warnings, clickHouse);
    each =
        probes.stream()
            .map(probe -> new StatusOverview(List.of(probe), probes, warnings, clickHouse))
            .toList();
  }

  /** {@code newHolds} hears of each hold once, on the monitor's thread. */
  public static PipelineMonitor start(
      List<EmbeddedPipeline> pipelines, ConnectorSettings sink, Consumer<TableHold> newHolds) {
    PipelineMonitor monitor = new PipelineMonitor(pipelines, sink, newHolds);
    long step = StatusHistory.STEP.toMillis();
    ScheduledExecutorService threads = DaemonThreads.scheduler("walhouse-monitor", 2);
    for (Runnable task : List.<Runnable>of(monitor::sample, monitor.clickHouse::check)) {
      var unused = threads.scheduleWithFixedDelay(task, step, step, TimeUnit.MILLISECONDS);
    }
    return monitor;
  }

  /** Notes what has stopped a source's pipeline. */
  public void fail(String source, ActionableException cause) {
    probes.stream()
        .filter(probe -> probe.name().equals(source))
        .forEach(probe -> probe.fail(cause));
    failed.countDown();
  }

  /** Returns whether a pipeline has failed within that time. */
  boolean awaitFailure(Duration timeout) throws InterruptedException {
    return failed.await(timeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Null until they have been counted. */
  public @Nullable StoredDeadLetters deadLetters() {
    return clickHouse.deadLetters();
  }

  public List<PipelineStatus> read() {
    return all.read();
  }

  /** Of all sources, unless one is named. */
  StatusOverview of(@Nullable String connector) {
    return connector == null
        ? all
        : SourceNames.select(each, StatusOverview::name, connector).get(0);
  }

  private void sample() {
    all.sample();
    each.forEach(StatusOverview::sample);
    for (PipelineProbe probe : probes) {
      PipelineStatus status = probe.read();
      probe.rates().sample(status.sink().destinations());
      status.holds().forEach(hold -> announce(status.source(), hold));
    }
  }

  private void announce(String source, TableHold hold) {
    Long since =
        announced.put(Arrays.asList(source, hold.table(), hold.destination()), hold.sinceMillis());
    if (since == null || since != hold.sinceMillis()) {
      newHolds.accept(hold);
    }
  }
}
