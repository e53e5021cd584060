package io.walhouse.sink.encode;

/**
 * A value has no exact place in its column. The message ends a sentence that starts "The value".
 */
final class ValueDoesNotFitException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int dimensions;

  ValueDoesNotFitException(String why) {
    this(why, 0);
  }

  private ValueDoesNotFitException(String why, int dimensions) {
    super(why, null, false, false);
    this.dimensions = dimensions;
  }

  static ValueDoesNotFitException dimensions(int count) {
    return new ValueDoesNotFitException(
        count == 1 ? "has one dimension" : "has " + count + " dimensions", count);
  }

  /** Those of an array that was refused for them; else 0. */
  int dimensions() {
    return dimensions;
  }

  static ValueDoesNotFitException outOfRange() {
    return new ValueDoesNotFitException("is out of range");
  }

  static ValueDoesNotFitException inexact() {
    return new ValueDoesNotFitException("would be rounded");
  }

  static ValueDoesNotFitException not(String what) {
    return new ValueDoesNotFitException("is not " + what);
  }
}
