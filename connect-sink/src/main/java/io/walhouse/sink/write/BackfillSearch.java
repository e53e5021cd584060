package io.walhouse.sink.write;

import static java.util.Objects.requireNonNullElse;

import org.apache.kafka.connect.sink.SinkRecord;

/**
 * How long the sink keeps reading to find a backfill of a table: up to the present, and a little
 * longer.
 */
final class BackfillSearch {
  /** How long a source that was restarted along with the sink has to begin its backfill. */
  private static final long TIMEOUT_MILLIS = 10_000;

  private final long sinceEpochMillis = System.currentTimeMillis();
  private long deadline = SenderPool.now() + TIMEOUT_MILLIS;

  /** Extends the search for a record that was written before the search began. */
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
