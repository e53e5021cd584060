package io.walhouse.source.value;

import io.walhouse.contract.Verbatim;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Set;
import java.util.function.Function;

/** Integers, floats, numerics and money. */
final class Numbers {
  private static final int SAFE_DIGITS = 18;
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  private Numbers() {}

  static long integer(byte[] text, int from, int to) {
    Scalars.require(to > from, "integer");
    if (to - from > SAFE_DIGITS) {
      return Long.parseLong(Scalars.string(text, from, to));
    }
    return text[from] == '-' ? -digits(text, from + 1, to) : digits(text, from, to);
  }

  static Short int16(byte[] text, int from, int to) {
    long value = integer(text, from, to);
    Scalars.require(value == (short) value, "smallint");
    return (short) value;
  }

  /** One to 18 digits. */
  static long digits(byte[] text, int from, int to) {
    long value = 0;
    int bad = to - from - 1;
    for (int i = from; i < to; i++) {
      int digit = text[i] - '0';
      bad |= digit | (9 - digit);
      value = value * 10 + digit;
    }
    Scalars.require(bad >= 0, "number");
    return value;
  }

  static Object floating(byte[] text, int from, int to, Function<String, Object> parser) {
    String number = Scalars.string(text, from, to);
    Object value = parser.apply(number);
    return text[to - 1] > '9' || number.equals("-0") ? new Verbatim(number) : value;
  }

  static Object decimal(byte[] text, int from, int to, int scale) {
    Object value = numeric(text, from, to);
    return value instanceof BigDecimal number
        ? number.setScale(scale, RoundingMode.UNNECESSARY)
        : value;
  }

  static Object numeric(byte[] text, int from, int to) {
    Scalars.require(to > from, "numeric");
    if (to - from > SAFE_DIGITS || text[to - 1] > '9') {
      String number = Scalars.string(text, from, to);
      return NOT_FINITE.contains(number) ? new Verbatim(number) : new BigDecimal(number);
    }
    int point = to - 1;
    while (point > from && text[point] != '.') {
      point--;
    }
    if (point == from) {
      return BigDecimal.valueOf(integer(text, from, to));
    }
    boolean negative = text[from] == '-';
    long unscaled = digits(text, negative ? from + 1 : from, point);
    for (int i = point + 1; i < to; i++) {
      unscaled *= 10;
    }
    unscaled += digits(text, point + 1, to);
    return BigDecimal.valueOf(negative ? -unscaled : unscaled, to - point - 1);
  }

  /** In the C locale, such as {@code -$1,234.56}. Its digits are the stored integer. */
  static BigDecimal money(byte[] text, int from, int to, int scale) {
    String digits =
        Scalars.string(text, from, to).replace("$", "").replace(",", "").replace(".", "");
    return BigDecimal.valueOf(Long.parseLong(digits), scale);
  }
}
