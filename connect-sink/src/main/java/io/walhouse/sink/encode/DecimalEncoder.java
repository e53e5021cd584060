package io.walhouse.sink.encode;

import io.walhouse.sink.config.DecimalSpelling;
import io.walhouse.sink.types.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Decimal(P, S). */
final class DecimalEncoder implements ScalarEncoder {
  private static final int LONG_DIGITS = 18;
  private static final Pattern BASE64 =
      Pattern.compile("(?:[\\w+/]{4})*+(?:[\\w+/]{2}==|[\\w+/]{3}=)?");

  /** Each power of ten as four 64-bit words, lowest first. */
  private static final long[][] POWERS =
      IntStream.rangeClosed(0, 76)
          .mapToObj(BigInteger.TEN::pow)
          .map(
              power ->
                  IntStream.range(0, 4)
                      .mapToLong(i -> power.shiftRight(64 * i).longValue())
                      .toArray())
          .toArray(long[][]::new);

  private final int precision;
  private final int scale;
  private final int width;
  private final BigInteger limit;
  private final DecimalSpelling spelling;

  DecimalEncoder(ColumnType type, DecimalSpelling spelling) {
    precision = type.number(0, 0);
    scale = type.number(1, 0);
    width = precision <= 9 ? 4 : precision <= LONG_DIGITS ? 8 : precision <= 38 ? 16 : 32;
    limit = BigInteger.TEN.pow(precision);
    this.spelling = spelling;
  }

  @Override
  public void write(Object value, ChunkedBuffer out) {
    BigDecimal number = value instanceof BigDecimal decimal ? decimal : read(value);
    long shift = (long) scale - number.scale();
    int digits = number.precision();
    if (shift >= 0 && digits <= LONG_DIGITS && digits + shift <= precision) {
      writeProduct(number.scaleByPowerOfTen(number.scale()).longValue(), POWERS[(int) shift], out);
      return;
    }
    BigInteger unscaled = ExactNumbers.unscaled(ExactNumbers.exact(number), scale);
    if (unscaled.abs().compareTo(limit) >= 0) {
      throw ValueDoesNotFitException.outOfRange();
    }
    out.putInteger(unscaled, width);
  }

  /** Multiplies word by word, so that a short number costs no BigInteger in a wide column. */
  private void writeProduct(long factor, long[] power, ChunkedBuffer out) {
    if (width <= 8) {
      out.putInteger(factor * power[0], width);
      return;
    }
    // -x is the complement of x - 1, so a negative product starts with a borrow.
    long sign = factor >> 63;
    long size = Math.abs(factor);
    long borrow = -sign;
    long carry = 0;
    for (int i = 0; i < width / 8; i++) {
      long word = size * power[i] + carry;
      long overflow = Long.compareUnsigned(word, carry) < 0 ? 1 : 0;
      carry = Math.multiplyHigh(size, power[i]) + ((power[i] >> 63) & size) + overflow;
      out.putLong((word - borrow) ^ sign);
      borrow = word == 0 ? borrow : 0;
    }
  }

  /** Only schemaless JSON holds a String or a Map. */
  private BigDecimal read(Object value) {
    if (value instanceof Map<?, ?> struct
        && struct.get("scale") instanceof Number ownScale
        && struct.get("value") instanceof String text) {
      return fromBase64(text, ownScale.intValue());
    }
    if (value instanceof String text && spelling == DecimalSpelling.BASE64) {
      return fromBase64(text, scale);
    }
    if (value instanceof String text
        && spelling == DecimalSpelling.UNSET
        && BASE64.matcher(text).matches()) {
      throw new ValueDoesNotFitException("may be base64, and schemaless.decimals does not say");
    }
    return ExactNumbers.exact(value);
  }

  private static BigDecimal fromBase64(String text, int scale) {
    try {
      return new BigDecimal(new BigInteger(Base64.getDecoder().decode(text)), scale);
    } catch (IllegalArgumentException e) {
      throw ValueDoesNotFitException.not("a decimal in base64");
    }
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(0, width);
  }
}
