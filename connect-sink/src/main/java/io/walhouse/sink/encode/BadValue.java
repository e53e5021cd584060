package io.walhouse.sink.encode;

import io.walhouse.contract.Problem;

/** One record's value does not fit its column. Other records may. */
public final class BadValue extends Problem {
  private static final long serialVersionUID = 1;

  private final int nullIndex;

  BadValue(String what, String cure, String row, int nullIndex) {
    super(what, cure, row, null);
    this.nullIndex = nullIndex;
  }

  /** The place in the shape of the column whose NULL was refused, or -1 for any other value. */
  public int nullIndex() {
    return nullIndex;
  }
}
