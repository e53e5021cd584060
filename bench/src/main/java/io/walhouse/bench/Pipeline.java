package io.walhouse.bench;

import java.time.Duration;
import java.util.List;

/** One contender, set up for one trial. */
interface Pipeline extends AutoCloseable {
  /** The longest that any timed work may take. */
  Duration TIMEOUT = Duration.ofHours(1);

  /** Gets ready for the empty table. For a backlog, that leaves a slot which nothing reads. */
  void prepare();

  /** Starts what shall be running already when the clock starts, and returns the process ids. */
  default List<Long> standBy() {
    return List.of();
  }

  /** Starts the timed work and returns without waiting for it. */
  Run launch();

  /** The tables that it fills. */
  List<Copy> copies();

  default Destination destination(Arena arena) {
    return new TableDestination(arena, copies());
  }

  /** Ends the servers that it has started for itself. */
  @Override
  default void close() {}
}
