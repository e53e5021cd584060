package io.walhouse.bench;

/** One contender, set up for one trial. */
interface Pipeline extends AutoCloseable {
  /** Gets ready for the empty table. For a backlog, that leaves a slot which nothing reads. */
  void prepare();

  /** Starts the timed work and returns without waiting for it. */
  Run launch();

  Destination destination();

  /** Ends the servers that it has started for itself. */
  @Override
  default void close() {}
}
