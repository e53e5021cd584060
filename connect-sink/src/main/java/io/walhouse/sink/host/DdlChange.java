package io.walhouse.sink.host;

/**
 * A statement that changes a destination, or its view.
 *
 * @param summary what it does to the destination, in one sentence
 */
public record DdlChange(DdlChange.Kind kind, String summary, String sql) {

  /** What kind of statement it is. */
  public enum Kind {
    CREATE_DATABASE,
    CREATE_TABLE,
    ALTER_TABLE,
    DROP_TABLE,
    /** Also an exchange of two names. */
    RENAME_TABLE,
    /** Copies rows into a rebuilt table, or removes the table that it has replaced. */
    REBUILD_STEP,
    REPLACE_VIEW;

    public DdlChange of(String summary, String sql) {
      return new DdlChange(this, summary, sql);
    }
  }

  public static DdlChange ofView(String view, String sql) {
    return Kind.REPLACE_VIEW.of("Define the view " + view + ".", sql);
  }
}
