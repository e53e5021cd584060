package io.walhouse.bench.workload;

import java.util.List;
import java.util.Locale;

/**
 * The table, writes and options of a trial.
 *
 * @param size changes of a backlog, or rows of a copy
 * @param jarFlags further flags for Walhouse's JVM
 * @param warm whether a Kafka cluster carries a load before the timed one
 */
public record Workload(
    TableShape shape,
    WritePattern pattern,
    long size,
    MapperVariant mapper,
    List<String> jarFlags,
    boolean warm) {
  /** With Walhouse's defaults. */
  public Workload(TableShape shape, WritePattern pattern, long size) {
    this(shape, pattern, size, MapperVariant.NONE, List.of(), false);
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s of %s%s: %,d %s",
        pattern,
        shape.table(),
        mapper == MapperVariant.NONE ? "" : " with " + mapper,
        size,
        pattern.isBacklog() ? "changes" : "rows");
  }
}
