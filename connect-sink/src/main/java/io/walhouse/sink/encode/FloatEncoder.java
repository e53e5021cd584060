package io.walhouse.sink.encode;

import java.math.BigDecimal;
import java.util.Set;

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
    BigDecimal shown =
        width == 8 ? ExactNumbers.exact(nearest) : ExactNumbers.exact((float) nearest);
    if (shown.compareTo(number) != 0 && new BigDecimal(nearest).compareTo(number) != 0) {
      throw ValueDoesNotFitException.inexact();
    }
    return nearest;
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(0, width);
  }
}
