package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import java.time.Duration;
import java.util.List;

/** One pipeline, set up for one trial. */
public interface MeasuredPipeline extends AutoCloseable {
  /** The longest that any timed work may take. */
  Duration TIMEOUT = Duration.ofHours(1);

  /** Gets ready for the empty table. For a backlog, that leaves a slot which nothing reads. */
  void prepare();

  /**
   * Starts the processes that must be running before the timing begins, and returns the process
   * ids.
   */
  default List<Long> startBeforeTiming() {
    return List.of();
  }

  /** Starts the timed work and returns without waiting for it. */
  RunningPipeline launch();

  /** The tables that it fills. */
  List<ExpectedTable> expectedTables();

  default ProgressProbe progressProbe(TrialDatabases databases) {
    return new TableProgressProbe(databases, expectedTables());
  }

  /** Ends the servers that it has started for itself. */
  @Override
  default void close() {}
}
