package io.walhouse.sink.encode;

import io.walhouse.sink.types.ColumnType;
import java.math.BigInteger;

/** Int8 to UInt256, and Bool. */
final class IntegerEncoder implements ScalarEncoder {
  private final int width;
  private final BigInteger least;
  private final BigInteger greatest;
  private final long leastLong;
  private final long greatestLong;

  private IntegerEncoder(int width, int valueBits, boolean unsigned) {
    this.width = width;
    greatest = BigInteger.ONE.shiftLeft(valueBits).subtract(BigInteger.ONE);
    least = unsigned ? BigInteger.ZERO : greatest.not();
    greatestLong = valueBits < 63 ? greatest.longValue() : Long.MAX_VALUE;
    leastLong = unsigned ? 0 : ~greatestLong;
  }

  static IntegerEncoder of(ColumnType type) {
    int bits = type.integerBits();
    return type.is("Bool")
        ? new IntegerEncoder(1, 1, true)
        : new IntegerEncoder(bits / 8, type.isUnsigned() ? bits : bits - 1, type.isUnsigned());
  }

  @Override
  public void write(Object value, ChunkedBuffer out) {
    if (value instanceof Long number) {
      writeLong(number, out);
    } else if (value instanceof Integer number) {
      writeLong(number, out);
    } else if (value instanceof Short number) {
      writeLong(number, out);
    } else if (value instanceof Boolean bool) {
      writeLong(bool ? 1 : 0, out);
    } else {
      BigInteger number = ExactNumbers.unscaled(ExactNumbers.exact(value), 0);
      if (number.compareTo(least) < 0 || number.compareTo(greatest) > 0) {
        throw ValueDoesNotFitException.outOfRange();
      }
      out.putInteger(number, width);
    }
  }

  private void writeLong(long number, ChunkedBuffer out) {
    if (number < leastLong || number > greatestLong) {
      throw ValueDoesNotFitException.outOfRange();
    }
    out.putInteger(number, width);
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(0, width);
  }
}
