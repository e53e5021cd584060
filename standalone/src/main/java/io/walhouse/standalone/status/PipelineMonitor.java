package io.walhouse.standalone.status;

import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Watches the pipelines of this process, together and one by one. */
public final class PipelineMonitor {
  private final StatusOverview all;
  private final List<StatusOverview> each;

  private PipelineMonitor(List<EmbeddedPipeline> pipelines) {
    RecentWarnings warnings = RecentWarnings.listen();
    List<PipelineProbe> probes =
        pipelines.stream().map(pipeline -> new PipelineProbe(pipeline, warnings)).toList();
    all = new StatusOverview(probes, probes, warnings);
    each =
        probes.stream().map(probe -> new StatusOverview(List.of(probe), probes, warnings)).toList();
  }

  public static PipelineMonitor start(List<EmbeddedPipeline> pipelines) {
    PipelineMonitor monitor = new PipelineMonitor(pipelines);
    long step = StatusHistory.STEP.toMillis();
    var unused =
        DaemonThreads.scheduler("walhouse-monitor", 1)
            .scheduleWithFixedDelay(monitor::sample, step, step, TimeUnit.MILLISECONDS);
    return monitor;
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
  }
}
