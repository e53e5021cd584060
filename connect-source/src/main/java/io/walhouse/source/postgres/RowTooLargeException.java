package io.walhouse.source.postgres;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;

/** A row would take too much of the heap. It has not been read. */
public final class RowTooLargeException extends ActionableException {
  /** A row is in memory more than once: as it arrived, and in the sink's insert. */
  public static final int MAX_BYTES =
      (int) Math.min(Integer.MAX_VALUE - 8, Runtime.getRuntime().maxMemory() / 4);

  private static final long serialVersionUID = 1;
  private static final String LIMIT =
      " is larger than " + (MAX_BYTES >> 20) + " MB, which is a quarter of the heap.";

  RowTooLargeException(int bytes) {
    super(
        "A row of " + (bytes >> 20) + " MB" + LIMIT,
        "Make the row smaller in Postgres, or leave its large column out with column.exclude.list, or start Walhouse with -Xmx"
            + 5L * (bytes >> 20)
            + "m.");
  }

  /** For a change in the WAL, which no later fix of the row makes smaller. */
  public static ActionableException inStreamOf(TableName table) {
    return new ActionableException(
        "A change of " + table + LIMIT,
        "Start Walhouse with a -Xmx of five times the size of the old and the new row together.");
  }
}
