package io.walhouse.standalone.metrics;

/**
 * Takes the values of one scrape. {@code labels} are names and values in turn; a meter has the same
 * label names each time, and each set of values once.
 */
public interface MeterCollector {

  /** Prometheus shows it under exactly this name. */
  void gauge(String name, String help, double value, String... labels);

  /** Prometheus shows it under this name with {@code _total} after it. */
  void counter(String name, String help, double value, String... labels);
}
