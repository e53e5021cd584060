package io.walhouse.diagnostics.verify;

import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import io.walhouse.sink.types.TypeMapping;
import io.walhouse.source.reader.ByteStrings;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one text form in which a column's values are compared. ClickHouse renders it in SQL, and the
 * text of Postgres is normalized to it here. This states the documented conversions a second time
 * on purpose: it shares no code with the decoder or the encoder, and so finds their mistakes.
 *
 * @param sql from a ClickHouse expression to one that gives that form
 * @param normalize from the text of Postgres to that form
 * @param reversible whether Postgres reads a normalized text as the only value that has it
 */
record ComparisonFormat(
    UnaryOperator<String> sql, UnaryOperator<String> normalize, Predicate<String> reversible) {

  private static final Set<ValueKind> INTEGERS =
      Set.of(ValueKind.INT16, ValueKind.INT32, ValueKind.INT64);
  private static final Pattern IP =
      Pattern.compile("(\\p{XDigit}*:[\\p{XDigit}:.]+)(?:/128)?|([\\d.]+)(?:/32)?");

  /**
   * Null where ClickHouse keeps no text that can be compared, as in a JSON column. With {@code
   * near}, a value that is near to one of the column's is normalized to that.
   */
  static @Nullable ComparisonFormat of(
      DataType source, char delimiter, ColumnType stored, DateRange dates, boolean near) {
    if (stored.is("Array")) {
      int dimensions = stored.arrayDepth();
      ComparisonFormat element =
          TypeMapping.dimensions(source, stored) == dimensions
              ? of(source.element(), delimiter, stored.innermost(), dates, near)
              : null;
      return element == null
          ? null
          : new ArrayComparisonFormat(element, dimensions, delimiter, near).format();
    }
    ValueKind kind = source.array() ? ValueKind.TEXT : source.kind();
    return switch (stored.integerBits() > 0 ? "Decimal" : stored.family()) {
      case "Decimal" ->
          near && TypeMapping.rounds(kind, stored)
              ? rounded(stored.number(1, 0))
              : number(ComparisonFormat::asString, kind);
      case "Bool" -> number(value -> "toString(toUInt8(" + value + "))", kind);
      case "Float32", "Float64" -> floating(kind == ValueKind.FLOAT32 || stored.is("Float32"));
      case "Date", "Date32", "DateTime", "DateTime64" ->
          new TimeComparisonFormat(kind, stored, dates)
              .format(near && TypeMapping.clamps(kind, stored));
      case "String", "FixedString", "Enum8", "Enum16" ->
          kind == ValueKind.BYTES
              ? bytes(stored)
              : new ComparisonFormat(ComparisonFormat::asString, text -> text, any -> true);
      case "UUID" ->
          new ComparisonFormat(
              ComparisonFormat::asString,
              kind == ValueKind.UUID ? text -> text : text -> text.toLowerCase(Locale.ROOT),
              any -> kind == ValueKind.UUID);
      case "IPv4", "IPv6" ->
          new ComparisonFormat(
              value -> "lower(hex(toIPv6(" + value + ")))",
              ComparisonFormat::address,
              any -> false);
      default -> null;
    };
  }

  /** For the column that holds Postgres' text where {@code near} changes a value, and else NULL. */
  static ComparisonFormat exactText(ComparisonFormat exact, ComparisonFormat near) {
    return new ComparisonFormat(
        ComparisonFormat::asString,
        text ->
            near.normalize.apply(text).equals(exact.normalize.apply(text))
                ? ByteStrings.NULL
                : text,
        any -> false);
  }

  static boolean isInteger(DataType type) {
    return !type.array() && INTEGERS.contains(type.kind());
  }

  String render(String expression) {
    return "ifNull(" + sql.apply(expression) + ", " + literal(ByteStrings.NULL) + ")";
  }

  /** A ClickHouse literal of exactly these bytes. */
  static String literal(String raw) {
    StringBuilder literal = new StringBuilder("'");
    for (int i = 0; i < raw.length(); i++) {
      char c = raw.charAt(i);
      if (c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '{') {
        literal.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
      } else {
        literal.append(c);
      }
    }
    return literal.append('\'').toString();
  }

  private static String asString(String value) {
    return "toString(" + value + ")";
  }

  private static ComparisonFormat number(UnaryOperator<String> sql, ValueKind kind) {
    return switch (kind) {
      case INT16, INT32, INT64 -> new ComparisonFormat(sql, text -> text, any -> true);
      case BOOLEAN -> new ComparisonFormat(sql, ComparisonFormat::bit, any -> true);
      case DECIMAL, NUMERIC ->
          new ComparisonFormat(sql, ComparisonFormat::withoutTrailingZeros, any -> true);
      default ->
          new ComparisonFormat(
              sql,
              orAsItIs(text -> new BigDecimal(text).stripTrailingZeros().toPlainString()),
              any -> false);
    };
  }

  private static ComparisonFormat rounded(int scale) {
    return new ComparisonFormat(
        ComparisonFormat::asString,
        orAsItIs(
            text ->
                withoutTrailingZeros(
                    new BigDecimal(text).setScale(scale, RoundingMode.HALF_UP).toPlainString())),
        any -> false);
  }

  private static String bit(String text) {
    return text.equals("t") ? "1" : text.equals("f") ? "0" : text;
  }

  private static String withoutTrailingZeros(String number) {
    int end = number.length();
    if (number.indexOf('.') >= 0) {
      while (number.charAt(end - 1) == '0') {
        end--;
      }
      end -= number.charAt(end - 1) == '.' ? 1 : 0;
    }
    return number.substring(0, end);
  }

  /** By their bits, since the servers write the same float differently. */
  private static ComparisonFormat floating(boolean single) {
    return new ComparisonFormat(
        value ->
            "if(isNaN(%1$s), 'NaN', toString(reinterpretAsInt64(toFloat64(%1$s))))"
                .formatted(value),
        orAsItIs(
            text ->
                text.equals("NaN")
                    ? text
                    : Long.toString(
                        Double.doubleToLongBits(
                            single ? Float.parseFloat(bit(text)) : Double.parseDouble(bit(text))))),
        any -> false);
  }

  private static ComparisonFormat bytes(ColumnType stored) {
    boolean padded = stored.is("FixedString");
    int length = padded ? 2 + 2 * stored.number(0, 0) : 0;
    return new ComparisonFormat(
        value -> "concat('\\\\x', lower(hex(" + value + ")))",
        text -> text + "0".repeat(Math.max(0, length - text.length())),
        any -> !padded);
  }

  private static String address(String text) {
    Matcher host = IP.matcher(text);
    if (!host.matches()) {
      return text;
    }
    try {
      // In brackets it is never looked up as a name.
      byte[] address =
          InetAddress.getAllByName(
              "[" + (host.group(1) != null ? host.group(1) : "::ffff:" + host.group(2)) + "]")[0]
              .getAddress();
      return (address.length == 4 ? "0".repeat(20) + "ffff" : "")
          + HexFormat.of().formatHex(address);
    } catch (UnknownHostException e) {
      return text;
    }
  }

  /** A text that is no number equals nothing in a column of numbers. */
  private static UnaryOperator<String> orAsItIs(UnaryOperator<String> normalize) {
    return text -> {
      try {
        return normalize.apply(text);
      } catch (NumberFormatException e) {
        return text;
      }
    };
  }
}
