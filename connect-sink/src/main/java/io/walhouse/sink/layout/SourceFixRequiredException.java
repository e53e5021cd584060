package io.walhouse.sink.layout;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;

/**
 * No change to the table would let it take a shape's records. A later copy from the source can
 * replace them.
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

  /** The least epoch of a copy that the table would take, or 0 if any would do. */
  public int resyncEpoch() {
    return resyncEpoch;
  }

  /** For a table that keeps history, and cannot tell the previous version of a key. */
  public static SourceFixRequiredException ofHistory(TableLayout layout) {
    TableName source = layout.shape().origin().table();
    return new SourceFixRequiredException(
        "An update of %s left a large value out of the WAL, and %s does not show the row's previous version."
            .formatted(source, layout.table().name()),
        "Run ALTER TABLE %s REPLICA IDENTITY FULL in Postgres.".formatted(source.quoted()));
  }
}
