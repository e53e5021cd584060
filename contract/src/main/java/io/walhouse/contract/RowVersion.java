package io.walhouse.contract;

import java.math.BigInteger;
import java.nio.ByteBuffer;

/**
 * The order of changes, as an unsigned 128-bit number: 24 bits of epoch, 64 of commit LSN and 40 of
 * ordinal. Destination tables store it, so the layout is fixed.
 */
public record RowVersion(long high, long low) implements Comparable<RowVersion> {
  public static final int MAX_EPOCH = (1 << 23) - 1;
  public static final RowVersion ZERO = new RowVersion(0, 0);

  public static RowVersion of(int epoch, long lsn, long ordinal) {
    return new RowVersion((long) epoch << 40 | lsn >>> 24, lsn << 40 | ordinal);
  }

  /** Reads what {@link #toString} gives. */
  public static RowVersion parse(String decimal) {
    BigInteger number = new BigInteger(decimal);
    return new RowVersion(number.shiftRight(64).longValue(), number.longValue());
  }

  public boolean isBefore(RowVersion other) {
    return compareTo(other) < 0;
  }

  public int epoch() {
    return (int) (high >>> 40);
  }

  public long lsn() {
    return high << 24 | low >>> 40;
  }

  @Override
  public int compareTo(RowVersion other) {
    return high != other.high
        ? Long.compareUnsigned(high, other.high)
        : Long.compareUnsigned(low, other.low);
  }

  /** The number in decimal, as ClickHouse reads a UInt128. */
  @Override
  public String toString() {
    return new BigInteger(1, ByteBuffer.allocate(16).putLong(high).putLong(low).array()).toString();
  }
}
