package io.walhouse.contract.text;

import io.walhouse.contract.Verbatim;
import java.time.LocalDate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Dates and times in ISO style and UTC. Years outside 1 to 9999 and infinities stay text. */
final class TimeDecoding {
  private static final long MICROS_PER_DAY = 86_400_000_000L;
  private static final int[] FRACTION_UNIT = {0, 100_000, 10_000, 1000, 100, 10, 1};
  private static final Pattern FAR =
      Pattern.compile("-?infinity|\\d{4,}-\\d\\d-\\d\\d( [\\d:.+]+)?( BC)?");

  /** The Gregorian calendar repeats after this period. */
  private static final int CYCLE_YEARS = 400;

  private static final long CYCLE_DAYS = 146_097;
  private static final int[] MONTH_STARTS =
      IntStream.rangeClosed(0, 12 * CYCLE_YEARS)
          .map(month -> (int) LocalDate.of(month / 12, month % 12 + 1, 1).toEpochDay())
          .toArray();

  private TimeDecoding() {}

  static Object date(byte[] text, int from, int to) {
    if (isFar(text, from, to)) {
      return far(text, from, to);
    }
    ScalarDecoding.require(to - from == 10, "date");
    return (int) days(text, from);
  }

  static Object timestamp(byte[] text, int from, int to, boolean zoned) {
    if (isFar(text, from, to)) {
      return far(text, from, to);
    }
    ScalarDecoding.require(to - from >= 19 && text[from + 10] == ' ', "timestamp");
    ScalarDecoding.require(
        !zoned || (text[to - 3] == '+' && pair(text, to - 2) == 0), "timestamp in UTC");
    return days(text, from) * MICROS_PER_DAY + time(text, from + 11, zoned ? to - 3 : to);
  }

  static long time(byte[] text, int from, int to) {
    int length = to - from;
    ScalarDecoding.require(
        length >= 8 && length <= 15 && text[from + 2] == ':' && text[from + 5] == ':', "time");
    long minutes = pair(text, from + 3);
    long seconds = pair(text, from + 6);
    long micros = (pair(text, from) * 3600L + minutes * 60 + seconds) * 1_000_000;
    if (length > 8) {
      ScalarDecoding.require(text[from + 8] == '.', "time");
      micros += NumberDecoding.digits(text, from + 9, to) * FRACTION_UNIT[length - 9];
    }
    ScalarDecoding.require(minutes < 60 && seconds < 60 && micros <= MICROS_PER_DAY, "time");
    return micros;
  }

  /** Uses a table, because each rare branch in LocalDate makes the JIT recompile the row loop. */
  private static long days(byte[] text, int at) {
    int year = pair(text, at) * 100 + pair(text, at + 2);
    int month = pair(text, at + 5) - 1;
    int day = pair(text, at + 8) - 1;
    ScalarDecoding.require(year > 0 && text[at + 7] == '-' && month >= 0 && month < 12, "date");
    int index = year % CYCLE_YEARS * 12 + month;
    ScalarDecoding.require(day >= 0 && day < MONTH_STARTS[index + 1] - MONTH_STARTS[index], "date");
    return year / CYCLE_YEARS * CYCLE_DAYS + MONTH_STARTS[index] + day;
  }

  /** Two digits, without the loop that {@link NumberDecoding#digits} would set up. */
  private static int pair(byte[] text, int at) {
    int tens = text[at] - '0';
    int ones = text[at + 1] - '0';
    ScalarDecoding.require((tens | ones | (9 - tens) | (9 - ones)) >= 0, "date or time");
    return 10 * tens + ones;
  }

  private static boolean isFar(byte[] text, int from, int to) {
    return to - from < 10 || text[from + 4] != '-' || text[to - 1] == 'C';
  }

  private static Verbatim far(byte[] text, int from, int to) {
    Verbatim value = ScalarDecoding.verbatim(text, from, to);
    ScalarDecoding.require(FAR.matcher(value.text()).matches(), "date");
    return value;
  }
}
