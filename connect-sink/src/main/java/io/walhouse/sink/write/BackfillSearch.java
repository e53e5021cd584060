package io.walhouse.sink.write;

import static java.util.Objects.requireNonNullElse;

import org.apache.kafka.connect.sink.SinkRecord;

/** How long the sink reads on in the hope of a copy: up to the present, and a little longer. */
final class BackfillSearch {
  /** How long a source that was restarted along with the sink has to begin its copy. */
  private static final long TIMEOUT_MILLIS = 10_000;

  private final long sinceEpochMillis = System.currentTimeMillis();
  private long deadline = SenderPool.now() + TIMEOUT_MILLIS;

  /** The search goes on while the records are older than itself. */
  void saw(SinkRecord record) {
    if (requireNonNullElse(record.timestamp(), Long.MAX_VALUE) < sinceEpochMillis) {
      extend();
    }
  }

  void extend() {
    deadline = SenderPool.now() + TIMEOUT_MILLIS;
  }

  boolean isOver() {
    return SenderPool.now() > deadline;
  }
}
