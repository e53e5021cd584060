package io.walhouse.source.nats;

/** Brings one subject's messages into the {@link Backlog}. */
sealed interface Reader permits CoreReader, StreamReader {
  /** Takes a lot that is stored, and releases it in the end. Never blocks. */
  void settle(Lot lot);

  /** Asks the server for no more messages. */
  default void pause() {}

  default void close() {}
}
