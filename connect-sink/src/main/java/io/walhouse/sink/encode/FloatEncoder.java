package io.walhouse.sink.encode;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Set;
import java.util.stream.Stream;

/** Float32 and Float64. Another number fits if it reads back with the same digits. */
record FloatEncoder(int width) implements ScalarEncoder {
  private static final Set<String> SPECIAL = Set.of("NaN", "Infinity", "-Infinity", "-0", "-0.0");

  @Override
  public void write(Object value, ChunkedBuffer out) {
    double number;
    if (value instanceof Float exact) {
      number = exact;
    } else if (value instanceof Double exact && (width == 8 || exact.floatValue() == exact)) {
      number = exact;
    } else {
      number = convert(value);
    }
    out.putInteger(
        width == 8 ? Double.doubleToLongBits(number) : Float.floatToIntBits((float) number), width);
  }

  private double convert(Object value) {
    String text = ExactNumbers.text(value);
    if (SPECIAL.contains(text)) {
      return Double.parseDouble(text);
    }
    BigDecimal number = ExactNumbers.exact(value);
    double nearest = width == 8 ? Double.parseDouble(text) : Float.parseFloat(text);
    if (Double.isInfinite(nearest)) {
      throw ValueDoesNotFitException.outOfRange();
    }
    BigDecimal shortest =
        width == 8 ? ExactNumbers.exact(nearest) : ExactNumbers.exact((float) nearest);
    // A producer that holds 0.1 as a double may spell it as 0.10000000000000001.
    if (shortest.compareTo(number) != 0
        && !spells(number, nearest)
        && !spells(number, shortest.doubleValue())) {
      throw ValueDoesNotFitException.inexact();
    }
    return nearest;
  }

  /** Whether the float gives this number when it is printed with as many digits. */
  private static boolean spells(BigDecimal number, double value) {
    BigDecimal exact = new BigDecimal(value);
    // C's printf rounds a tie to even, and Java's and JavaScript's away from zero.
    return Stream.of(RoundingMode.HALF_EVEN, RoundingMode.HALF_UP)
        .map(mode -> exact.round(new MathContext(number.precision(), mode)))
        .anyMatch(printed -> printed.compareTo(number) == 0);
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(0, width);
  }
}
