package io.walhouse.sink.write;

import io.walhouse.sink.config.SinkConfig;

/**
 * Decides when a batch that is not full is sent. Each insert costs the server a part, so the time
 * between inserts grows with the traffic: it is the minimum up to 4,000 rows a second, and one
 * second at 200,000.
 *
 * <p>The rows of a backlog are late anyway, so they may wait for a tenth of their age. That applies
 * only while 2 MB or more arrive each second, so that a slow clock on the source does not delay
 * light traffic. Once no more records come, the batch is sent.
 */
record FlushPolicy(
    int maxRows,
    int maxBytes,
    long minIntervalMillis,
    long replicatedIntervalMillis,
    long maxWaitMillis) {
  static final long QUIET_MILLIS = 50;
  private static final long BACKLOG_BYTES_PER_MILLI = 2000;

  /** A larger row counts as several. */
  private static final long ROW_BYTES = 256;

  static FlushPolicy of(SinkConfig config) {
    return new FlushPolicy(
        config.batchRows(),
        config.batchBytes(),
        config.batchIntervalMillis(),
        config.replicatedIntervalMillis(),
        config.batchWaitMillis());
  }

  boolean isFull(InsertBatch batch) {
    return batch.size() >= maxRows || batch.bytes() >= maxBytes;
  }

  /**
   * The rows of a table that have not left yet, with times in milliseconds.
   *
   * @param age since the source committed the latest of them
   * @param buffered the bytes of all tables
   */
  record Waiting(
      long rows, long bytes, long age, long buffered, long sinceLastInsert, long sinceFirstRow) {}

  /** The least time until the next insert into a table whose inserts go through Keeper. */
  long millisUntilKeeperIsDue(long sinceLastInsert) {
    return Math.min(replicatedIntervalMillis, maxWaitMillis) - sinceLastInsert;
  }

  long millisUntilDue(Waiting waiting, int busyTables, boolean quiet) {
    long late = waiting.age() / 10;
    long backlogWait = Math.min(late, waiting.buffered() / BACKLOG_BYTES_PER_MILLI);
    long turn = minIntervalMillis * busyTables / 2;
    long load = Math.max(waiting.rows(), waiting.bytes() / ROW_BYTES);
    long underLoad = Math.max((long) Math.sqrt(5.0 * load), Math.max(turn, backlogWait));
    long interval = Math.min(Math.max(minIntervalMillis, quiet ? 0 : underLoad), maxWaitMillis);
    // A backlog in hundreds of tables must not begin with an insert of a few rows into each.
    long gathering = quiet || busyTables < 2 ? 0 : Math.min(Math.min(turn, late), maxWaitMillis);
    return Math.max(
        0, Math.max(interval - waiting.sinceLastInsert(), gathering - waiting.sinceFirstRow()));
  }
}
