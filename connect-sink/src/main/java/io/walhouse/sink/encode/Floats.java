package io.walhouse.sink.encode;

import java.math.BigDecimal;
import java.util.Set;

/** Float32 and Float64. Another number fits if it reads back with the same digits. */
record Floats(int width) implements Scalar {
  private static final Set<String> SPECIAL = Set.of("NaN", "Infinity", "-Infinity", "-0", "-0.0");

  @Override
  public void write(Object value, Bytes out) {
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
    String text = Numbers.text(value);
    if (SPECIAL.contains(text)) {
      return Double.parseDouble(text);
    }
    BigDecimal number = Numbers.exact(value);
    double nearest = width == 8 ? Double.parseDouble(text) : Float.parseFloat(text);
    if (Double.isInfinite(nearest)) {
      throw Misfit.outOfRange();
    }
    BigDecimal shown = width == 8 ? Numbers.exact(nearest) : Numbers.exact((float) nearest);
    if (shown.compareTo(number) != 0 && new BigDecimal(nearest).compareTo(number) != 0) {
      throw Misfit.inexact();
    }
    return nearest;
  }

  @Override
  public void blank(Bytes out) {
    out.putInteger(0, width);
  }
}
