package io.walhouse.standalone.status;

import io.walhouse.source.postgres.Daemons;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.engine.Host;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Watches the hosts of this process, together and one by one. */
public final class Monitor {
  private final Overview all;
  private final List<Overview> each;

  private Monitor(List<Host> hosts) {
    Warnings warnings = Warnings.listen();
    List<Probe> probes = hosts.stream().map(host -> new Probe(host, warnings)).toList();
    all = new Overview(probes, probes, warnings);
    each = probes.stream().map(probe -> new Overview(List.of(probe), probes, warnings)).toList();
  }

  public static Monitor start(List<Host> hosts) {
    Monitor monitor = new Monitor(hosts);
    long step = History.STEP.toMillis();
    var unused =
        Executors.newSingleThreadScheduledExecutor(Daemons.named("walhouse-monitor"))
            .scheduleWithFixedDelay(monitor::sample, step, step, TimeUnit.MILLISECONDS);
    return monitor;
  }

  public List<Reading> read() {
    return all.read();
  }

  /** Of all sources, unless one is named. */
  Overview of(@Nullable String connector) {
    return connector == null ? all : SourceNames.select(each, Overview::name, connector).get(0);
  }

  private void sample() {
    all.sample();
    each.forEach(Overview::sample);
  }
}
