package io.walhouse.source.capture;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;

/** Postgres sent a text that the column's decoder does not understand. */
public final class UnreadableValueException extends ActionableException {
  private static final long serialVersionUID = 1;

  /** Only the class of the cause is kept. */
  UnreadableValueException(TableName table, String column, RuntimeException cause) {
    super(
        "Walhouse cannot read a value of column %s of %s (%s)."
            .formatted(column, table, cause.getClass().getSimpleName()),
        "Correct the value or leave the column out with column.exclude.list, and report this with the column's type.");
  }
}
