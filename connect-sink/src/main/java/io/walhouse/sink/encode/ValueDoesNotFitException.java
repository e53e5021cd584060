package io.walhouse.sink.encode;

/**
 * A value has no exact place in its column. The message ends a sentence that starts "The value".
 */
final class ValueDoesNotFitException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ValueDoesNotFitException(String why) {
    super(why, null, false, false);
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
