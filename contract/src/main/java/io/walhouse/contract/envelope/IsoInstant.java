package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.ZoneOffset.UTC;

import io.walhouse.contract.ChangeValues;
import java.time.Instant;
import java.time.LocalDateTime;

/** {@link Instant}'s own text for the years 1 to 9999, at a tenth of the formatter's cost. */
final class IsoInstant {
  private static final String PATTERN = "0000-00-00T00:00:00.000000Z";
  private static final int FRACTION = 20;

  private IsoInstant() {}

  static String format(long micros) {
    LocalDateTime time = LocalDateTime.ofEpochSecond(Math.floorDiv(micros, 1_000_000), 0, UTC);
    if (time.getYear() < 1 || time.getYear() > 9999) {
      return ChangeValues.instant(micros).toString();
    }
    int fraction = Math.floorMod(micros, 1_000_000);
    byte[] text = PATTERN.getBytes(ISO_8859_1);
    put(text, 4, time.getYear());
    put(text, 7, time.getMonthValue());
    put(text, 10, time.getDayOfMonth());
    put(text, 13, time.getHour());
    put(text, 16, time.getMinute());
    put(text, 19, time.getSecond());
    put(text, FRACTION + 6, fraction);
    int zone = fraction == 0 ? FRACTION - 1 : FRACTION + (fraction % 1000 == 0 ? 3 : 6);
    text[zone] = 'Z';
    return new String(text, 0, zone + 1, ISO_8859_1);
  }

  /** Microseconds, or a verbatim for an instant that they cannot hold. */
  static Object parse(String text) {
    if (!fitsPattern(text)) {
      return ChangeValues.of(Instant.parse(text));
    }
    LocalDateTime time =
        LocalDateTime.of(
            get(text, 0, 4),
            get(text, 5, 7),
            get(text, 8, 10),
            get(text, 11, 13),
            get(text, 14, 16),
            get(text, 17, 19));
    return time.toEpochSecond(UTC) * 1_000_000 + get(text, FRACTION, FRACTION + 6);
  }

  private static boolean fitsPattern(String text) {
    int zone = text.length() - 1;
    boolean fits = zone >= FRACTION - 1 && zone < PATTERN.length() && text.charAt(zone) == 'Z';
    for (int i = 0; fits && i < zone; i++) {
      char actual = text.charAt(i);
      fits = PATTERN.charAt(i) == (actual >= '0' && actual <= '9' ? '0' : actual);
    }
    return fits;
  }

  private static void put(byte[] text, int end, int number) {
    for (int at = end - 1, rest = number; rest > 0; at--, rest /= 10) {
      text[at] = (byte) ('0' + rest % 10);
    }
  }

  /** Digits at the zone's letter and beyond count as zeros. */
  private static int get(String text, int start, int end) {
    int number = 0;
    for (int at = start; at < end; at++) {
      number = number * 10 + (at < text.length() - 1 ? text.charAt(at) - '0' : 0);
    }
    return number;
  }
}
