package io.walhouse.contract;

/**
 * The place in the source's history that the changes of one transaction, or one chunk of a
 * backfill, share.
 *
 * @param epoch from 1, raised by a resync; 0 when the source gives no order of its own
 * @param xid the transaction's id, or 0
 * @param micros the time of the commit, since 1970; never used for ordering
 */
public record CommitPosition(int epoch, long lsn, long xid, long micros) {

  /** For events of other sources, which the sink orders by their Kafka offset. */
  public static CommitPosition unordered(long micros) {
    return new CommitPosition(0, 0, 0, micros);
  }

  public boolean isOrdered() {
    return epoch > 0;
  }
}
