package io.walhouse.contract.text;

import io.walhouse.contract.Verbatim;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Integers, floats, numerics and money. */
final class NumberDecoding {
  private static final int SAFE_DIGITS = 18;
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  private static final Pattern MONEY = Pattern.compile("-?\\$\\d{1,3}(,\\d{3}){0,5}\\.\\d\\d");

  private static final Pattern AMOUNT = Pattern.compile("\"?(" + MONEY + ")\"?");

  private NumberDecoding() {}

  static long integer(byte[] text, int from, int to) {
    ScalarDecoding.require(to > from, "integer");
    if (to - from > SAFE_DIGITS) {
      requireDigits(text, text[from] == '-' ? from + 1 : from, to);
      return Long.parseLong(ScalarDecoding.string(text, from, to));
    }
    return text[from] == '-' ? -digits(text, from + 1, to) : digits(text, from, to);
  }

  static Short int16(byte[] text, int from, int to) {
    long value = integer(text, from, to);
    ScalarDecoding.require(value == (short) value, "smallint");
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
    ScalarDecoding.require(bad >= 0, "number");
    return value;
  }

  private static void requireDigits(byte[] text, int from, int to) {
    ScalarDecoding.require(to > from && skipDigits(text, from, to) == to, "number");
  }

  private static int skipDigits(byte[] text, int from, int to) {
    int at = from;
    while (at < to && text[at] >= '0' && text[at] <= '9') {
      at++;
    }
    return at;
  }

  /**
   * Where a number such as {@code -12.5} ends. Java's parsers take much that Postgres never writes.
   */
  private static int skipPlain(byte[] text, int from, int to) {
    int start = from < to && text[from] == '-' ? from + 1 : from;
    int end = skipDigits(text, start, to);
    ScalarDecoding.require(end > start, "number");
    return end + 1 < to && text[end] == '.' && text[end + 1] != 'e'
        ? skipDigits(text, end + 1, to)
        : end;
  }

  static Object floating(byte[] text, int from, int to, Function<String, Number> parser) {
    String number = ScalarDecoding.string(text, from, to);
    ScalarDecoding.require(to > from, "float");
    if (text[to - 1] > '9' || number.equals("-0")) {
      ScalarDecoding.require(number.equals("-0") || NOT_FINITE.contains(number), "float");
      return new Verbatim(number);
    }
    int end = skipPlain(text, from, to);
    if (end < to) {
      ScalarDecoding.require(
          text[end] == 'e' && end + 1 < to && (text[end + 1] == '+' || text[end + 1] == '-'),
          "float");
      requireDigits(text, end + 2, to);
    }
    Number value = parser.apply(number);
    ScalarDecoding.require(Double.isFinite(value.doubleValue()), "float");
    return value;
  }

  static Object decimal(byte[] text, int from, int to, int scale) {
    Object value = numeric(text, from, to);
    return value instanceof BigDecimal number
        ? number.setScale(scale, RoundingMode.UNNECESSARY)
        : value;
  }

  static Object numeric(byte[] text, int from, int to) {
    ScalarDecoding.require(to > from, "numeric");
    if (to - from > SAFE_DIGITS || text[to - 1] > '9') {
      String number = ScalarDecoding.string(text, from, to);
      if (NOT_FINITE.contains(number)) {
        return new Verbatim(number);
      }
      ScalarDecoding.require(skipPlain(text, from, to) == to, "numeric");
      return new BigDecimal(number);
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
    return money(ScalarDecoding.string(text, from, to), scale);
  }

  /** The text of an array of money, with each amount as the number that it stands for. */
  static String withPlainAmounts(String array, int scale) {
    return AMOUNT.matcher(array).replaceAll(found -> money(found.group(1), scale).toPlainString());
  }

  private static BigDecimal money(String amount, int scale) {
    ScalarDecoding.require(MONEY.matcher(amount).matches(), "money");
    String digits = amount.replace("$", "").replace(",", "").replace(".", "");
    return BigDecimal.valueOf(Long.parseLong(digits), scale);
  }
}
