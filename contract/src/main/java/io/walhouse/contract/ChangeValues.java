package io.walhouse.contract;

import static java.time.ZoneOffset.UTC;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Locale;

/**
 * Java's values as a {@link Change} holds them. What a kind cannot carry exactly, such as NaN or a
 * nanosecond, becomes a {@link Verbatim}.
 */
public final class ChangeValues {
  private ChangeValues() {}

  public static Object of(Float value) {
    return of(Double.valueOf(value)) instanceof Verbatim verbatim ? verbatim : value;
  }

  public static Object of(Double value) {
    if (value.equals(-0.0)) {
      return new Verbatim("-0");
    }
    return Double.isFinite(value) ? value : new Verbatim(value.toString());
  }

  public static Object of(LocalDate date) {
    return isCommon(date) ? (Object) (int) date.toEpochDay() : verbatim(date, "");
  }

  public static Object of(LocalTime time) {
    return isMicros(time)
        ? (Object) (time.toNanoOfDay() / 1000)
        : new Verbatim(PostgresText.time(time));
  }

  public static Object of(LocalDateTime timestamp) {
    return timestamp(timestamp, "");
  }

  public static Object of(Instant instant) {
    return timestamp(LocalDateTime.ofInstant(instant, UTC), "+00");
  }

  /** The instant that a timestamp's value stands for. */
  public static Instant instant(long micros) {
    return Instant.ofEpochSecond(
        Math.floorDiv(micros, 1_000_000), Math.floorMod(micros, 1_000_000) * 1000L);
  }

  private static Object timestamp(LocalDateTime timestamp, String zone) {
    LocalTime time = timestamp.toLocalTime();
    return isCommon(timestamp.toLocalDate()) && isMicros(time)
        ? (Object)
            (timestamp.toLocalDate().toEpochDay() * 86_400_000_000L + time.toNanoOfDay() / 1000)
        : verbatim(timestamp.toLocalDate(), " " + PostgresText.time(time) + zone);
  }

  private static boolean isCommon(LocalDate date) {
    return date.getYear() >= 1 && date.getYear() <= 9999;
  }

  private static boolean isMicros(LocalTime time) {
    return time.toNanoOfDay() % 1000 == 0;
  }

  private static Verbatim verbatim(LocalDate date, String time) {
    int year = date.getYear();
    return new Verbatim(
        String.format(
            Locale.ROOT,
            "%04d-%02d-%02d%s%s",
            year < 1 ? 1 - year : year,
            date.getMonthValue(),
            date.getDayOfMonth(),
            time,
            year < 1 ? " BC" : ""));
  }
}
