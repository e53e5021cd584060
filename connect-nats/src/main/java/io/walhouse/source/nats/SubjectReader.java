package io.walhouse.source.nats;

/** Brings one subject's messages into the {@link MessageBuffer}. */
sealed interface SubjectReader permits CoreNatsReader, JetStreamReader {
  /** Takes a lot that is stored, and releases it in the end. Never blocks. */
  void settle(MessageBatch batch);

  /** Asks the server for no more messages. */
  default void pause() {}

  default void close() {}
}
