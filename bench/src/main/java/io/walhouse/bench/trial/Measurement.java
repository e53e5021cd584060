package io.walhouse.bench.trial;

import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.function.ToDoubleFunction;

/**
 * The figures of one trial. NaN stands for one that does not apply.
 *
 * @param startUp seconds from the launch until the first change is visible
 * @param drainRate changes a second from then on, not counting those visible by then
 * @param overallRate changes a second from the launch on
 * @param cpu microseconds for each change, from the launch on
 * @param ownMemory peak resident megabytes of the pipeline's own processes
 * @param clickHouseMemory the same of ClickHouse
 */
public record Measurement(
    double startUp,
    double drainRate,
    double overallRate,
    Cpu cpu,
    double ownMemory,
    double clickHouseMemory) {
  /** Of the pipeline's own processes and of each server. Postgres' includes the WAL sender. */
  public record Cpu(double own, double clickHouse, double source) {}

  /** The sum of one figure over some processes, or NaN if there are none. */
  static double total(List<Long> processes, LongToDoubleFunction figure) {
    return processes.stream()
        .mapToDouble(figure::applyAsDouble)
        .reduce(Double::sum)
        .orElse(Double.NaN);
  }

  /** The median of one figure, over the trials that have it. */
  public static double median(List<Measurement> trials, ToDoubleFunction<Measurement> figure) {
    double[] sorted =
        trials.stream()
            .mapToDouble(figure)
            .filter(value -> !Double.isNaN(value))
            .sorted()
            .toArray();
    return sorted.length == 0
        ? Double.NaN
        : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
