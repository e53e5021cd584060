package io.walhouse.sink.state;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.RowVersion;

/** What a table's version column holds. */
public enum VersionKind {
  /** A whole {@link RowVersion}. */
  FULL,
  /** A version without its ordinal, in 64 bits. */
  SHORT,
  /** The time of the insert, by the column's default. */
  CLOCK,
  /** Nothing that Walhouse knows about, or there is no such column. */
  OTHER;

  /** Above any count of nanoseconds since 1970, which is what other tools store. */
  public static final long SHORT_FLOOR = 1L << 62;

  private static final int POSITION_BITS = 54;

  /** Whether the sink fills the column. */
  public boolean isWritten() {
    return this == FULL || this == SHORT;
  }

  /** In the first epoch, 2^62 plus the position. */
  public static long shorten(RowVersion version) {
    long resyncs = Math.max(version.epoch() - 1, 0);
    if (resyncs > 255 || version.lsn() >>> POSITION_BITS != 0) {
      throw new ActionableException(
          "The source's position no longer fits a version column of 64 bits.",
          "Recreate the destination with a version column of type UInt128.");
    }
    return SHORT_FLOOR | resyncs << POSITION_BITS | version.lsn();
  }

  public static int epochOf(long shortened) {
    return (int) (shortened >>> POSITION_BITS & 255) + 1;
  }
}
