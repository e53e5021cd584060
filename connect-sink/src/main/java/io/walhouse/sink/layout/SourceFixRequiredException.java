package io.walhouse.sink.layout;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;

/**
 * The table cannot take a shape's records, and no change in ClickHouse would help. After a fix at
 * the source, a backfill replaces them.
 */
public final class SourceFixRequiredException extends ActionableException {
  private static final long serialVersionUID = 1;

  private final int resyncEpoch;

  public SourceFixRequiredException(String what, String fix) {
    super(what, fix);
    resyncEpoch = 0;
  }

  public SourceFixRequiredException(String what, int resyncEpoch) {
    super(what, "Run `walhouse resync --epoch %d`.".formatted(resyncEpoch));
    this.resyncEpoch = resyncEpoch;
  }

  /** The least epoch of a backfill that the table would take, or 0 if any would do. */
  public int resyncEpoch() {
    return resyncEpoch;
  }

  /** For a table that keeps history, and cannot tell the previous version of a key. */
  public static SourceFixRequiredException ofHistory(TableLayout layout) {
    TableName source = layout.shape().origin().table();
    return new SourceFixRequiredException(
        "An update of %s left a large value out of the WAL, and %s does not show the row's previous version."
            .formatted(source, layout.table().name()),
        "Run in Postgres: " + layout.shape().fullIdentitySql() + ";");
  }
}
