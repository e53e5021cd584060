package io.walhouse.sink.catalog;

import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;

/** How a table holds changes. */
public enum TableMode {
  /** The latest row of each key. */
  CURRENT,
  /** A +1 or -1 for each row that came or went. */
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
