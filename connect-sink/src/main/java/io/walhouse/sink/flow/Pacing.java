package io.walhouse.sink.flow;

import io.walhouse.sink.SinkConfig;

/**
 * When a batch that is not full leaves. Each insert costs the server a part, so the time between
 * inserts grows with the traffic: it is the minimum up to 4,000 rows a second, and a second at
 * 200,000. When records stop coming there is nothing left to wait for.
 */
record Pacing(int maxRows, int maxBytes, long minIntervalMillis, long maxWaitMillis) {
  static final long QUIET_MILLIS = 50;

  static Pacing of(SinkConfig config) {
    return new Pacing(
        config.batchRows(),
        config.batchBytes(),
        config.batchIntervalMillis(),
        config.batchWaitMillis());
  }

  boolean isFull(Batch batch) {
    return batch.size() >= maxRows || batch.bytes() >= maxBytes;
  }

  /** How long after the start of a table's last insert the next is due. */
  long intervalMillis(long waitingRows, int busyTables, boolean quiet) {
    long underLoad =
        Math.max((long) Math.sqrt(5.0 * waitingRows), minIntervalMillis * busyTables / 2);
    return Math.min(Math.max(minIntervalMillis, quiet ? 0 : underLoad), maxWaitMillis);
  }
}
