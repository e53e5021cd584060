package io.walhouse.contract;

/** What a {@link Change} does. Control events travel in order with the rows of their table. */
public enum Op {
  /** A row read by a backfill. */
  READ("r"),
  INSERT("c"),
  /** Never changes the key: a key change is a delete and an insert. */
  UPDATE("u"),
  DELETE("d"),
  /** Postgres emptied the table. Its rows below this version are gone. */
  TRUNCATE("t"),
  /** Announces the shape, so that a table without traffic gets its destination too. */
  SHAPE("m"),
  /**
   * The table's history starts here: a destination that gets every event from this one on is
   * complete. Its version is the server's current position, so no earlier event has a higher one.
   */
  BEGIN("m"),
  /** A backfill has ended. Rows below this version no longer exist in Postgres. */
  SWEEP("m"),
  /** A backfill of some partitions or keys has ended. It says nothing about other rows. */
  END("m"),
  /**
   * An insert or update whose row was gone when the source came to read its missing values. It has
   * {@link Change#logged}, and unless it was a plain insert the previous key as {@code before}. It
   * matters only to a destination that keeps history.
   */
  SUPERSEDED("m"),
  /**
   * A change of a table without a key that the backfill under way has seen already. Its rows are
   * {@code before} and {@link Change#logged}. It matters only to a destination that keeps history.
   */
  INCLUDED("m"),
  /**
   * The last event under the table's old name. A backfill follows under {@link
   * TableOrigin#successor}.
   */
  RENAME("m"),
  /** The table was dropped or is no longer published. */
  DROP("m");

  private final String code;

  Op(String code) {
    this.code = code;
  }

  /** The operation of a code. {@code control} names it where the code is shared. */
  public static Op of(String code, String control) {
    return switch (code) {
      case "r" -> READ;
      case "c" -> INSERT;
      case "u" -> UPDATE;
      case "d" -> DELETE;
      case "t" -> TRUNCATE;
      default -> valueOf(control);
    };
  }

  /** Debezium's code for this operation. */
  public String code() {
    return code;
  }

  /** Whether it tells of a row's change, if only for the sake of history. */
  public boolean hasRows() {
    return isRow() || this == SUPERSEDED || this == INCLUDED;
  }

  public boolean isRow() {
    return compareTo(DELETE) <= 0;
  }
}
