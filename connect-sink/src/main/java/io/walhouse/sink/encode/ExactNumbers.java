package io.walhouse.sink.encode;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Verbatim;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.UUID;

/** Reads any value that is a number as exactly that number. */
final class ExactNumbers {
  private static final int MAX_EXPONENT = 1000;

  private ExactNumbers() {}

  /**
   * Whether values of the type may be numbers. Dates and times are held as numbers, but do not
   * count.
   */
  static boolean mayBe(DataType type) {
    return !type.array()
        && switch (type.kind()) {
          case DATE, TIME, TIMESTAMP, TIMESTAMPTZ, UUID, BYTES -> false;
          default -> true;
        };
  }

  static BigDecimal exact(Object value) {
    BigDecimal number = value instanceof BigDecimal decimal ? decimal : parse(text(value));
    // Rescaling 1e999999999 would not end.
    if (number.signum() != 0
        && Math.abs((long) number.precision() - number.scale()) > MAX_EXPONENT) {
      throw ValueDoesNotFitException.outOfRange();
    }
    return number;
  }

  /** The number times ten to the scale, which must be whole. */
  static BigInteger unscaled(BigDecimal number, int scale) {
    try {
      return number.setScale(scale, RoundingMode.UNNECESSARY).unscaledValue();
    } catch (ArithmeticException e) {
      throw ValueDoesNotFitException.inexact();
    }
  }

  /** A float counts as its shortest decimal, which is what Postgres shows. */
  static String text(Object value) {
    if (value instanceof Boolean bool) {
      return bool ? "1" : "0";
    } else if (value instanceof Float number) {
      return NumberOutput.toString(number, true);
    } else if (value instanceof Double number) {
      return NumberOutput.toString(number, true);
    }
    return value instanceof Verbatim verbatim ? verbatim.text() : value.toString();
  }

  private static BigDecimal parse(String text) {
    try {
      return new BigDecimal(text);
    } catch (NumberFormatException e) {
      throw ValueDoesNotFitException.not("a finite number");
    }
  }
}
