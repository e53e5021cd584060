package io.walhouse.bench.pipeline;

import java.util.List;

/** A pipeline that has been launched and is being timed. */
public interface RunningPipeline extends AutoCloseable {
  /** Throws if the work has failed. */
  void check();

  /** The ids of its own processes: none if it runs inside ClickHouse. */
  default List<Long> processes() {
    return List.of();
  }

  /** Shuts down gracefully, so that a profiler can write its recording. */
  default void finish() {}

  @Override
  default void close() {}
}
