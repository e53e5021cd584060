package io.walhouse.sink.table;

import io.walhouse.contract.Identity;
import io.walhouse.contract.Shape;

/** How a table holds changes. */
public enum Mode {
  /** The latest row of each key. */
  CURRENT,
  /** A +1 or -1 for each row that came or went. */
  DELTAS,
  /** Every change, for ever. */
  LOG;

  static Mode of(Shape shape) {
    if (shape.route().append() || shape.identity() == Identity.NONE) {
      return LOG;
    }
    return shape.identity() == Identity.WHOLE_ROW ? DELTAS : CURRENT;
  }
}
