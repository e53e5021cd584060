package io.walhouse.contract.logical;

import static java.time.ZoneOffset.UTC;
import static java.time.format.DateTimeFormatter.ISO_OFFSET_DATE;

import io.walhouse.contract.ChangeValues;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.function.Function;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** The dates and times of Connect, and of Debezium under every {@code time.precision.mode}. */
final class Temporals {
  private static final Verbatim INFINITY = new Verbatim("infinity");
  private static final Verbatim MINUS_INFINITY = new Verbatim("-infinity");
  private static final long NANOS_PER_DAY = Duration.ofDays(1).toNanos();

  // Debezium sends the infinities as the JDBC driver's stand-ins, which overflow in a date.
  private static final Instant LAST = ChangeValues.instant(9_223_372_036_825_200_000L);
  private static final Instant FIRST = ChangeValues.instant(-9_223_372_036_832_400_000L);
  private static final LocalDate LAST_DATE = LocalDate.of(-5_877_611, 6, 21);
  private static final LocalDate FIRST_DATE = LocalDate.of(-5_877_611, 6, 22);
  private static final int LAST_POSTGRES_YEAR = 5_874_897;

  private Temporals() {}

  static @Nullable ConnectValueReader of(String name) {
    return switch (name.replace("io.debezium.time.", "")) {
      case "Date" -> date(days -> LocalDate.ofEpochDay((Integer) days));
      case "IsoDate" -> date(text -> LocalDate.parse((String) text, ISO_OFFSET_DATE));
      case "StructuredDate" -> date(parts -> day((Struct) parts));
      case "org.apache.kafka.connect.data.Date" ->
          date(value -> LocalDate.ofInstant(((Date) value).toInstant(), UTC));

      case "Time" -> time(millis -> (Integer) millis * 1_000_000L);
      case "MicroTime" -> time(micros -> Math.multiplyExact((Long) micros, 1000));
      case "NanoTime" -> time(nanos -> (Long) nanos);
      case "IsoTime" -> time(text -> nanosOfDay((String) text));
      case "StructuredTime" -> time(parts -> nanosOfDay((Struct) parts));
      case "org.apache.kafka.connect.data.Time" ->
          time(value -> ((Date) value).toInstant().toEpochMilli() * 1_000_000);

      case "Timestamp" ->
          timestamp(ValueKind.TIMESTAMP, millis -> Instant.ofEpochMilli((Long) millis));
      case "MicroTimestamp" ->
          timestamp(ValueKind.TIMESTAMP, micros -> ChangeValues.instant((Long) micros));
      case "NanoTimestamp" -> timestamp(ValueKind.TIMESTAMP, nanos -> ofNanos((Long) nanos));
      case "IsoTimestamp" -> timestamp(ValueKind.TIMESTAMP, text -> instant((String) text));
      case "StructuredTimestamp" ->
          timestamp(ValueKind.TIMESTAMP, parts -> instant((Struct) parts));
      case "org.apache.kafka.connect.data.Timestamp" ->
          timestamp(ValueKind.TIMESTAMP, value -> ((Date) value).toInstant());

      case "ZonedTimestamp" -> timestamp(ValueKind.TIMESTAMPTZ, text -> instant((String) text));
      case "StructuredZonedTimestamp" ->
          timestamp(ValueKind.TIMESTAMPTZ, parts -> instant((Struct) parts));

      case "ZonedTime" ->
          ConnectValueReader.text(
              text -> zonedTime(nanosOfDay((String) text), offset((String) text)));
      case "StructuredZonedTime" ->
          ConnectValueReader.text(
              parts -> zonedTime(nanosOfDay((Struct) parts), offset((Struct) parts)));
      case "Interval" -> ConnectValueReader.text(text -> Intervals.of((String) text));
      case "StructuredDuration" -> ConnectValueReader.text(parts -> Intervals.of((Struct) parts));
      default -> null;
    };
  }

  private static ConnectValueReader date(Function<Object, LocalDate> read) {
    return ConnectValueReader.of(
        ValueKind.DATE,
        read.andThen(
            date -> {
              if (date.equals(LAST_DATE) || date.getYear() > LAST_POSTGRES_YEAR) {
                return INFINITY;
              }
              return date.equals(FIRST_DATE) ? MINUS_INFINITY : ChangeValues.of(date);
            }));
  }

  private static ConnectValueReader time(Function<Object, Long> readNanos) {
    return ConnectValueReader.of(
        ValueKind.TIME,
        readNanos.andThen(
            nanos ->
                nanos >= 0 && nanos <= NANOS_PER_DAY && nanos % 1000 == 0
                    ? (Object) (nanos / 1000)
                    : new Verbatim(Intervals.clock(Duration.ofNanos(nanos)))));
  }

  private static ConnectValueReader timestamp(ValueKind kind, Function<Object, Instant> read) {
    return ConnectValueReader.of(
        kind,
        read.andThen(
            instant -> {
              if (!instant.isBefore(LAST) || !instant.isAfter(FIRST)) {
                return instant.isAfter(FIRST) ? INFINITY : MINUS_INFINITY;
              }
              return kind == ValueKind.TIMESTAMP
                  ? ChangeValues.of(LocalDateTime.ofInstant(instant, UTC))
                  : ChangeValues.of(instant);
            }));
  }

  private static Instant ofNanos(long nanos) {
    if (nanos == Long.MAX_VALUE || nanos == Long.MIN_VALUE) {
      return nanos > 0 ? LAST : FIRST;
    }
    return Instant.EPOCH.plusNanos(nanos);
  }

  private static Instant instant(String text) {
    return switch (text) {
      case "infinity" -> LAST;
      case "-infinity" -> FIRST;
      default -> OffsetDateTime.parse(text).toInstant();
    };
  }

  private static Instant instant(Struct parts) {
    String special = parts.getString("specialValue");
    if (special != null) {
      return isPositive(special) ? LAST : FIRST;
    }
    return day(parts).atStartOfDay().plusNanos(nanosOfDay(parts)).toInstant(offset(parts));
  }

  private static LocalDate day(Struct parts) {
    String special = parts.getString("specialValue");
    if (special != null) {
      return isPositive(special) ? LAST_DATE : FIRST_DATE;
    }
    return LocalDate.of(parts.getInt32("year"), parts.getInt8("month"), parts.getInt8("day"));
  }

  private static boolean isPositive(String special) {
    return switch (special) {
      case "POSITIVE_INFINITY" -> true;
      case "NEGATIVE_INFINITY" -> false;
      default -> throw new IllegalArgumentException("Not a date: " + special);
    };
  }

  private static long nanosOfDay(Struct parts) {
    return Duration.ofHours(parts.getInt8("hour"))
        .plusMinutes(parts.getInt8("minute"))
        .plusSeconds(parts.getInt8("second"))
        .plusNanos(parts.getInt32("nanos"))
        .toNanos();
  }

  private static long nanosOfDay(String zoned) {
    return zoned.startsWith("24:00")
        ? NANOS_PER_DAY
        : LocalTime.parse(zoned.replaceFirst("[Z+-].*", "")).toNanoOfDay();
  }

  private static ZoneOffset offset(Struct parts) {
    return parts.schema().field("offsetSeconds") == null
        ? UTC
        : ZoneOffset.ofTotalSeconds(parts.getInt32("offsetSeconds"));
  }

  private static ZoneOffset offset(String zoned) {
    return ZoneOffset.of(zoned.replaceFirst("[^Z+-]*", ""));
  }

  private static String zonedTime(long nanos, ZoneOffset offset) {
    return Intervals.clock(Duration.ofNanos(nanos))
        + (offset.equals(UTC) ? "+00" : offset.getId().replaceFirst(":00$", ""));
  }
}
