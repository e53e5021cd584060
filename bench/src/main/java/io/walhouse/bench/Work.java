package io.walhouse.bench;

import java.util.List;
import java.util.Locale;

/**
 * What a trial does.
 *
 * @param size changes of a backlog, or rows of a copy
 * @param jarFlags further flags for Walhouse's JVM
 * @param warm whether a Kafka cluster carries a load before the timed one
 */
record Work(
    Shape shape, Load load, long size, Mapping mapping, List<String> jarFlags, boolean warm) {
  /** With Walhouse's defaults. */
  Work(Shape shape, Load load, long size) {
    this(shape, load, size, Mapping.NONE, List.of(), false);
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s of %s%s: %,d %s",
        load,
        shape.table(),
        mapping == Mapping.NONE ? "" : " with " + mapping,
        size,
        load.isBacklog() ? "changes" : "rows");
  }
}
