package io.walhouse.sink.encode;

import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.sink.types.ColumnType;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Date, Date32, DateTime and DateTime64, which all count ticks since 1970. A time without a zone
 * counts as UTC. Digits of a second that the column lacks are cut off: only a {@link NearValues
 * near value} is rounded besides.
 */
final class TimeEncoder implements ScalarEncoder {
  private static final long DAY = 86_400;
  private static final long MICROS = 1_000_000;
  private static final long NANOS = 1_000_000_000;
  private static final String BC = " BC";
  private static final DateTimeFormatter ISO =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .optionalStart()
          .appendLiteral('T')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .optionalStart()
          .parseLenient()
          .appendOffset("+HH", "Z")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private final ValueKind kind;
  private final @Nullable ChronoUnit bareUnit;
  private final int width;

  /** 0 for a date, whose tick is a day. */
  private final long ticksPerSecond;

  private final long first;
  private final long last;

  TimeEncoder(ValueKind kind, ColumnType type, EncodingOptions options) {
    this.kind = kind;
    bareUnit = options.timeUnit();
    long firstDay = options.dates().firstDay();
    long lastDay = options.dates().lastDay();
    if (type.is("DateTime64")) {
      width = 8;
      ticksPerSecond = BigInteger.TEN.pow(type.number(0, 3)).longValue();
      long reach = Long.MAX_VALUE / ticksPerSecond;
      first = Math.max(firstDay * DAY, -reach) * ticksPerSecond;
      last = Math.min((lastDay + 1) * DAY, reach) * ticksPerSecond - 1;
    } else {
      width = type.is("Date") ? 2 : 4;
      ticksPerSecond = type.is("DateTime") ? 1 : 0;
      first = type.is("Date32") ? firstDay : 0;
      last = type.is("Date32") ? lastDay : (1L << (8 * width)) - 1;
    }
  }

  static boolean mayBe(DataType type) {
    return !type.array()
        && switch (type.kind()) {
          case DATE, TIMESTAMP, TIMESTAMPTZ, TEXT, UNTYPED -> true;
          default -> false;
        };
  }

  @Override
  public void write(Object value, ChunkedBuffer out) {
    long ticks;
    if (kind != ValueKind.UNTYPED && value instanceof Long micros) {
      ticks =
          ticksPerSecond == MICROS
              ? micros
              : ticks(Math.floorDiv(micros, MICROS), Math.floorMod(micros, MICROS) * 1000);
    } else if (kind == ValueKind.DATE && value instanceof Integer days) {
      ticks = ticksPerSecond == 0 ? days : ticks(days * DAY, 0);
    } else {
      ticks = value instanceof Number ? bare(value) : parse(value);
    }
    if (ticks < first || ticks > last) {
      throw ValueDoesNotFitException.outOfRange();
    }
    out.putInteger(ticks, width);
  }

  /** Whether a value of the source's own kind is neither an infinity nor cut. */
  boolean isExact(Object value) {
    boolean cuts = ticksPerSecond != 0 && ticksPerSecond < MICROS;
    if (value instanceof Verbatim verbatim) {
      return verbatim.text().endsWith(BC) && !(cuts && verbatim.text().contains("."));
    }
    return !(cuts && value instanceof Long micros && micros % (MICROS / ticksPerSecond) != 0);
  }

  private long ticks(long seconds, long nanos) {
    if (ticksPerSecond == 0) {
      if (seconds % DAY != 0 || nanos != 0) {
        throw new ValueDoesNotFitException("has a time of day");
      }
      return seconds / DAY;
    }
    if (Math.abs(seconds) >= Long.MAX_VALUE / ticksPerSecond) {
      throw ValueDoesNotFitException.outOfRange();
    }
    return seconds * ticksPerSecond + nanos / (NANOS / ticksPerSecond);
  }

  private long ticks(Instant time) {
    return ticks(time.getEpochSecond(), time.getLong(ChronoField.NANO_OF_SECOND));
  }

  private long bare(Object number) {
    if (bareUnit == null) {
      throw new ValueDoesNotFitException(
          "is a bare number, and schemaless.time.unit does not give its unit");
    }
    try {
      long count = ExactNumbers.unscaled(ExactNumbers.exact(number), 0).longValueExact();
      return ticksPerSecond == 0 ? count : ticks(Instant.EPOCH.plus(count, bareUnit));
    } catch (ArithmeticException | DateTimeException e) {
      throw ValueDoesNotFitException.outOfRange();
    }
  }

  private long parse(Object value) {
    String text = value instanceof Verbatim verbatim ? verbatim.text() : value.toString();
    if (text.equals("infinity") || text.equals("-infinity")) {
      return text.startsWith("-") ? first : last;
    }
    if (value instanceof Verbatim) {
      if (!text.startsWith("0001-") || !text.endsWith(BC)) {
        throw ValueDoesNotFitException.outOfRange();
      }
      // ClickHouse calls the year 1 BC the year 0.
      text = "0000" + text.substring("0001".length(), text.length() - BC.length());
    }
    try {
      TemporalAccessor time = ISO.parse(text.replace(' ', 'T'));
      if (time.isSupported(ChronoField.OFFSET_SECONDS)) {
        return ticks(Instant.from(time));
      }
      return time.isSupported(ChronoField.HOUR_OF_DAY)
          ? ticks(LocalDateTime.from(time).toInstant(ZoneOffset.UTC))
          : ticks(LocalDate.from(time).toEpochDay() * DAY, 0);
    } catch (DateTimeException e) {
      throw ValueDoesNotFitException.not("an ISO date or time");
    }
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(0, width);
  }
}
