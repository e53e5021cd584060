package io.walhouse.standalone.metrics;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.function.Consumer;

/** One scrape. It has a registry of its own, so that labels come and go with what they name. */
final class MetricsScrape implements MeterCollector {
  private static final PrometheusMeterRegistry JVM =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  static {
    List.of(new JvmMemoryMetrics(), new ProcessorMetrics(), new UptimeMetrics())
        .forEach(binder -> binder.bindTo(JVM));
  }

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  private MetricsScrape() {}

  static String of(List<Consumer<MeterCollector>> writers) {
    MetricsScrape scrape = new MetricsScrape();
    writers.forEach(writer -> writer.accept(scrape));
    return scrape.registry.scrape() + JVM.scrape();
  }

  @Override
  public void gauge(String name, String help, double value, String... labels) {
    Gauge.builder(name, () -> value).description(help).tags(labels).register(registry);
  }

  @Override
  public void counter(String name, String help, double value, String... labels) {
    Counter.builder(name).description(help).tags(labels).register(registry).increment(value);
  }
}
