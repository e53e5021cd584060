package io.walhouse.sink.encode;

import io.walhouse.sink.types.ColumnType;
import java.math.BigInteger;

/** Int8 to UInt256, and Bool. */
final class Integers implements Scalar {
  private final int width;
  private final BigInteger least;
  private final BigInteger greatest;
  private final long leastLong;
  private final long greatestLong;

  private Integers(int width, int valueBits, boolean unsigned) {
    this.width = width;
    greatest = BigInteger.ONE.shiftLeft(valueBits).subtract(BigInteger.ONE);
    least = unsigned ? BigInteger.ZERO : greatest.not();
    greatestLong = valueBits < 63 ? greatest.longValue() : Long.MAX_VALUE;
    leastLong = unsigned ? 0 : ~greatestLong;
  }

  static Integers of(ColumnType type) {
    int bits = type.integerBits();
    return type.is("Bool")
        ? new Integers(1, 1, true)
        : new Integers(bits / 8, type.isUnsigned() ? bits : bits - 1, type.isUnsigned());
  }

  @Override
  public void write(Object value, Bytes out) {
    if (value instanceof Long number) {
      writeLong(number, out);
    } else if (value instanceof Integer number) {
      writeLong(number, out);
    } else if (value instanceof Short number) {
      writeLong(number, out);
    } else if (value instanceof Boolean bool) {
      writeLong(bool ? 1 : 0, out);
    } else {
      BigInteger number = Numbers.unscaled(Numbers.exact(value), 0);
      if (number.compareTo(least) < 0 || number.compareTo(greatest) > 0) {
        throw Misfit.outOfRange();
      }
      out.putInteger(number, width);
    }
  }

  private void writeLong(long number, Bytes out) {
    if (number < leastLong || number > greatestLong) {
      throw Misfit.outOfRange();
    }
    out.putInteger(number, width);
  }

  @Override
  public void blank(Bytes out) {
    out.putInteger(0, width);
  }
}
