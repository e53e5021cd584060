package io.walhouse.sink.table;

import io.walhouse.contract.Problem;

/** A table's rows are placed by columns whose old values a shape does not carry. */
public final class NeedsOldRows extends Problem {
  private static final long serialVersionUID = 1;

  NeedsOldRows(String what, String cure) {
    super(what, cure);
  }
}
