package io.walhouse.standalone.nats;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as Go writes them, such as {@code 1m30s} and {@code 0.5h}. */
final class GoDuration {
  private static final Pattern TERM =
      Pattern.compile(
          "\\G\\s*\\+?(\\d{1,18}(?:\\.\\d{0,18})?|\\.\\d{1,18})\\s*(ns|[uµμ]s|ms|s|m|h)\\s*");

  private GoDuration() {}

  /** Whole milliseconds, rounded up. Empty for any other text. */
  static Optional<BigDecimal> millis(String text) {
    Matcher term = TERM.matcher(text);
    BigDecimal nanos = BigDecimal.ZERO;
    while (term.find()) {
      nanos =
          nanos.add(
              new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(nanos(term.group(2)))));
      if (term.end() == text.length()) {
        return Optional.of(nanos.movePointLeft(6).setScale(0, RoundingMode.UP));
      }
    }
    return Optional.empty();
  }

  private static long nanos(String unit) {
    return switch (unit) {
      case "ns" -> 1;
      case "ms" -> 1_000_000;
      case "s" -> 1_000_000_000;
      case "m" -> 60_000_000_000L;
      case "h" -> 3_600_000_000_000L;
      default -> 1000;
    };
  }
}
