package io.walhouse.contract.logical;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Period;
import java.util.Locale;
import java.util.StringJoiner;
import org.apache.kafka.connect.data.Struct;

/**
 * Debezium's intervals as Postgres writes them, such as {@code 1 year 2 mons -3 days +04:05:06}.
 */
final class Intervals {
  private Intervals() {}

  static String of(String iso) {
    int time = iso.indexOf('T');
    return of(Period.parse(iso.substring(0, time)), Duration.parse("P" + iso.substring(time)));
  }

  static String of(Struct parts) {
    return of(
        Period.of(parts.getInt32("years"), parts.getInt32("months"), parts.getInt32("days")),
        Duration.ofHours(parts.getInt32("hours"))
            .plusMinutes(parts.getInt32("minutes"))
            .plusSeconds(parts.getInt64("seconds"))
            .plusNanos(parts.getInt32("nanos")));
  }

  private static String of(Period period, Duration time) {
    Period normal = period.normalized();
    int[] amounts = {normal.getYears(), normal.getMonths(), normal.getDays()};
    String[] units = {" year", " mon", " day"};
    StringJoiner text = new StringJoiner(" ");
    boolean afterNegative = false;
    for (int i = 0; i < amounts.length; i++) {
      int amount = amounts[i];
      if (amount != 0) {
        text.add(
            (afterNegative && amount > 0 ? "+" : "")
                + amount
                + units[i]
                + (amount == 1 ? "" : "s"));
        afterNegative = amount < 0;
      }
    }
    if (!time.isZero() || text.length() == 0) {
      text.add((afterNegative && !time.isNegative() ? "+" : "") + clock(time));
    }
    return text.toString();
  }

  /** Hours, minutes and seconds, of any size and sign. */
  static String clock(Duration time) {
    Duration size = time.abs();
    String fraction =
        BigDecimal.valueOf(size.toNanosPart(), 9).stripTrailingZeros().toPlainString();
    return String.format(
        Locale.ROOT,
        "%s%02d:%02d:%02d%s",
        time.isNegative() ? "-" : "",
        size.toHours(),
        size.toMinutesPart(),
        size.toSecondsPart(),
        fraction.substring(1));
  }
}
