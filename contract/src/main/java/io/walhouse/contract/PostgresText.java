package io.walhouse.contract;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a value as Postgres does with ISO dates in UTC, for templates and String columns. */
public final class PostgresText {
  private static final long MICROS_PER_DAY = 86_400_000_000L;
  private static final Pattern NEEDS_QUOTES = Pattern.compile("(?i)^$|^null$|[{}\"\\\\\\s]");
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder()
          .appendPattern("HH:mm:ss")
          .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
          .toFormatter(Locale.ROOT);

  private PostgresText() {}

  public static String of(DataType type, Object value) {
    if (value instanceof Verbatim verbatim) {
      return verbatim.text();
    }
    if (type.array()) {
      return ((List<?>) value)
          .stream()
              .map(item -> element(type, item))
              .collect(joining(String.valueOf(type.elementDelimiter()), "{", "}"));
    }
    return switch (type.kind()) {
      case BOOLEAN -> (Boolean) value ? "t" : "f";
      case INT16, INT32, INT64, UUID, TEXT, JSON, ENUM -> value.toString();
      case FLOAT32 -> floating(NumberOutput.toString((Float) value, true), 6);
      case FLOAT64 -> floating(NumberOutput.toString((Double) value, true), 15);
      case DECIMAL, NUMERIC -> ((BigDecimal) value).toPlainString();
      case DATE -> LocalDate.ofEpochDay((Integer) value).toString();
      case TIME -> time((Long) value);
      case TIMESTAMP -> timestamp((Long) value);
      case TIMESTAMPTZ -> timestamp((Long) value) + "+00";
      case BYTES -> "\\x" + HexFormat.of().formatHex(((ByteSlice) value).toBytes());
      case UNTYPED -> value instanceof String text ? text : Json.write(value);
    };
  }

  private static String element(DataType array, @Nullable Object value) {
    if (value == null) {
      return "NULL";
    }
    String text = of(array.element(), value);
    return NEEDS_QUOTES.matcher(text).find() || text.indexOf(array.elementDelimiter()) >= 0
        ? quoted(text)
        : text;
  }

  /** As inside an array or an hstore. */
  public static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  private static String floating(String shortest, int plainDigits) {
    if (shortest.equals("NaN") || shortest.endsWith("Infinity")) {
      return shortest;
    }
    BigDecimal number = new BigDecimal(shortest).stripTrailingZeros();
    int exponent = number.precision() - number.scale() - 1;
    return exponent >= -4 && exponent < plainDigits
        ? number.toPlainString()
        : String.format(
            Locale.ROOT, "%se%+03d", number.scaleByPowerOfTen(-exponent).toPlainString(), exponent);
  }

  private static String timestamp(long micros) {
    return LocalDate.ofEpochDay(Math.floorDiv(micros, MICROS_PER_DAY))
        + " "
        + time(Math.floorMod(micros, MICROS_PER_DAY));
  }

  private static String time(long micros) {
    return micros == MICROS_PER_DAY ? "24:00:00" : time(LocalTime.ofNanoOfDay(micros * 1000));
  }

  static String time(LocalTime time) {
    return TIME.format(time);
  }
}
