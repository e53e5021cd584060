package io.walhouse.sink.encode;

/**
 * A value has no exact place in its column. The message ends a sentence that starts "The value".
 */
final class Misfit extends RuntimeException {
  private static final long serialVersionUID = 1;

  Misfit(String why) {
    super(why, null, false, false);
  }

  static Misfit outOfRange() {
    return new Misfit("is out of range");
  }

  static Misfit inexact() {
    return new Misfit("would be rounded");
  }

  static Misfit not(String what) {
    return new Misfit("is not " + what);
  }
}
