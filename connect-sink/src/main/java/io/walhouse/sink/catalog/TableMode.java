package io.walhouse.sink.catalog;

import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;

/** How a table holds changes. */
public enum TableMode {
  /** The latest row of each key. */
  CURRENT,
  /**
   * A row with the sign +1 for each insert and -1 for each delete. Tables without a key are stored
   * so.
   */
  DELTAS,
  /** Every change, for ever. */
  LOG;

  public static TableMode of(Shape shape) {
    if (shape.route().append() || shape.identity() == RowIdentity.NONE) {
      return LOG;
    }
    return shape.identity() == RowIdentity.WHOLE_ROW ? DELTAS : CURRENT;
  }
}
