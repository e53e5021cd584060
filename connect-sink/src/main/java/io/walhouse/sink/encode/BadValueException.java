package io.walhouse.sink.encode;

import io.walhouse.contract.ActionableException;

/** One record's value does not fit its column. Other records may. */
public final class BadValueException extends ActionableException {
  private static final long serialVersionUID = 1;

  private final int nullIndex;
  private final int nearIndex;

  BadValueException(String what, String fix, String row, int nullIndex, int nearIndex) {
    super(what, fix, row, null);
    this.nullIndex = nullIndex;
    this.nearIndex = nearIndex;
  }

  /** The place in the shape of the column whose NULL was refused, or -1 for any other value. */
  public int nullIndex() {
    return nullIndex;
  }

  /**
   * The place in the shape of the column whose value lacks only a column for its exact text, or -1.
   */
  public int nearIndex() {
    return nearIndex;
  }
}
