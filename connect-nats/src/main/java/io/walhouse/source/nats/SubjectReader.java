package io.walhouse.source.nats;

/** Brings one subject's messages into the {@link MessageBuffer}. */
sealed interface SubjectReader permits CoreNatsReader, JetStreamReader {
  /** Acknowledges a stored batch where NATS needs that, and then releases it. Never blocks. */
  void settle(MessageBatch batch);

  /** Asks the server for no more messages. */
  default void pause() {}

  default void close() {}
}
