package io.walhouse.diagnostics.verify;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import io.walhouse.source.reader.ByteStrings;
import java.math.BigDecimal;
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

  /** Null where ClickHouse keeps no text that can be compared, as in a JSON column. */
  static @Nullable ComparisonFormat of(
      DataType source, char delimiter, ColumnType stored, DateRange dates) {
    if (stored.is("Array")) {
      ComparisonFormat element =
          source.array() ? of(source.element(), delimiter, stored.nested(0), dates) : null;
      return element == null ? null : array(element, delimiter);
    }
    ValueKind kind = source.array() ? ValueKind.TEXT : source.kind();
    return switch (stored.integerBits() > 0 ? "Decimal" : stored.family()) {
      case "Decimal" -> number(ComparisonFormat::asString, kind);
      case "Bool" -> number(value -> "toString(toUInt8(" + value + "))", kind);
      case "Float32", "Float64" -> floating(kind == ValueKind.FLOAT32 || stored.is("Float32"));
      case "Date", "Date32", "DateTime", "DateTime64" ->
          new TimeComparisonFormat(kind, stored, dates).format();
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

  private static ComparisonFormat array(ComparisonFormat element, char delimiter) {
    String end = ByteStrings.NULL + ",";
    Pattern item =
        Pattern.compile("(?s)\"((?:[^\"\\\\]++|\\\\.)*+)\"|[^{}\\Q" + delimiter + "\\E]++");
    Pattern escape = Pattern.compile("(?s)\\\\(.)");
    return new ComparisonFormat(
        value ->
            "arrayStringConcat(arrayMap(item -> concat(%s, %s), %s))"
                .formatted(element.render("item"), literal(end), value),
        text ->
            text.startsWith("[") || text.startsWith("{{")
                ? text
                : item.matcher(text)
                    .results()
                    .map(
                        found ->
                            found.group().equals("NULL")
                                ? ByteStrings.NULL
                                : element.normalize.apply(
                                    found.group(1) == null
                                        ? found.group()
                                        : escape.matcher(found.group(1)).replaceAll("$1")))
                    .map(normalized -> normalized + end)
                    .collect(joining()),
        any -> false);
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
