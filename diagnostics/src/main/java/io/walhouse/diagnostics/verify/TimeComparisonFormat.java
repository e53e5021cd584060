package io.walhouse.diagnostics.verify;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ValueKind;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dates and times as ClickHouse writes them in UTC, with as many digits as the column has. */
final class TimeComparisonFormat {
  private static final String MIDNIGHT = " 00:00:00";
  private static final String BC = " BC";

  /** What ClickHouse calls 1 BC. */
  private static final String YEAR_ZERO = "0000";

  private static final int DATE_LENGTH = 10;
  private static final int SECONDS_LENGTH = 19;
  private static final DateTimeFormatter FULL =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS", Locale.ROOT);
  private static final Pattern ISO =
      Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)(?:[ T]([\\d:.]+)(Z|[+-][\\d:]+)?)?");

  private final ValueKind kind;
  private final boolean isDate;
  private final int digits;
  private final String first;
  private final String last;

  TimeComparisonFormat(ValueKind kind, ColumnType stored, DateRange dates) {
    this.kind = kind;
    isDate = !stored.family().startsWith("DateTime");
    digits = stored.is("DateTime64") ? stored.number(0, 3) : 0;
    long from = dates.firstDay() * 86_400;
    long until = (dates.lastDay() + 1) * 86_400;
    if (stored.is("Date") || stored.is("DateTime")) {
      from = 0;
      until = isDate ? 86_400L << 16 : 1L << 32;
    }
    long reach = Long.MAX_VALUE / BigInteger.TEN.pow(digits).longValue();
    first = bound(Math.max(from, -reach), 0);
    last = bound(Math.min(until, reach) - 1, 999_999_999);
  }

  /** With {@code clamps}, a time beyond the range counts as its end. */
  ComparisonFormat format(boolean clamps) {
    boolean isTime = kind == ValueKind.TIMESTAMP || kind == ValueKind.TIMESTAMPTZ;
    boolean exact = kind == ValueKind.DATE || (isTime && (isDate || digits >= 6));
    return new ComparisonFormat(
        value -> "toString(" + value + (isDate ? ")" : ", 'UTC')"),
        text ->
            text.endsWith("infinity")
                ? text.startsWith("-") ? first : last
                : isTime || kind == ValueKind.DATE ? ofPostgres(text, clamps) : fit(inUtc(text)),
        normalized ->
            exact
                && !normalized.startsWith(YEAR_ZERO)
                && !normalized.equals(first)
                && !normalized.equals(last));
  }

  private String ofPostgres(String text, boolean clamps) {
    if (text.endsWith(BC)) {
      return text.startsWith("0001-") && first.startsWith(YEAR_ZERO)
          ? fit(YEAR_ZERO + text.substring(YEAR_ZERO.length(), text.length() - BC.length()))
          : clamps ? first : text;
    }
    if (text.indexOf('-') > YEAR_ZERO.length()) {
      return clamps ? last : text;
    }
    String time = fit(text);
    return !clamps
        ? time
        : time.compareTo(first) < 0 ? first : time.compareTo(last) > 0 ? last : time;
  }

  private String bound(long seconds, int nanos) {
    String text = FULL.format(LocalDateTime.ofEpochSecond(seconds, nanos, ZoneOffset.UTC));
    return isDate ? text.substring(0, DATE_LENGTH) : fit(text);
  }

  private String fit(String text) {
    if (text.length() < DATE_LENGTH || text.endsWith(BC)) {
      return text;
    }
    int wanted = digits == 0 ? SECONDS_LENGTH : SECONDS_LENGTH + 1 + digits;
    int length = text.length() - (text.endsWith("+00") ? 3 : 0);
    if (!isDate && length >= wanted) {
      return text.substring(0, wanted);
    }
    StringBuilder time = new StringBuilder(32).append(text, 0, length);
    if (time.length() == DATE_LENGTH) {
      time.append(MIDNIGHT);
    }
    if (time.length() == SECONDS_LENGTH) {
      time.append('.');
    }
    time.append("000000000");
    if (isDate) {
      return time.indexOf(MIDNIGHT + ".000000000") == DATE_LENGTH
          ? text.substring(0, DATE_LENGTH)
          : text;
    }
    return time.substring(0, wanted);
  }

  /** For a text column that goes into a column of times. */
  private static String inUtc(String text) {
    Matcher iso = ISO.matcher(text);
    try {
      return !iso.matches()
          ? text
          : FULL.format(
              LocalDateTime.parse(iso.group(1) + "T" + requireNonNullElse(iso.group(2), "00:00"))
                  .minusSeconds(
                      ZoneOffset.of(requireNonNullElse(iso.group(3), "Z")).getTotalSeconds()));
    } catch (DateTimeException e) {
      return text;
    }
  }
}
