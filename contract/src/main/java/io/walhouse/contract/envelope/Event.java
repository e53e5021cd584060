package io.walhouse.contract.envelope;

import io.walhouse.contract.Commit;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import org.jspecify.annotations.Nullable;

/**
 * What a foreign record says, whatever its format.
 *
 * @param logged that of an envelope of ours
 * @param verbatims those of an envelope of ours
 */
record Event(
    Format format,
    Origin origin,
    Op op,
    Commit commit,
    long ordinal,
    @Nullable Fields before,
    @Nullable Fields after,
    @Nullable Fields logged,
    @Nullable Fields verbatims) {

  enum Format {
    ENVELOPE,
    /** One image of a captured row, or a tombstone. */
    FLAT,
    /** Not from a database. */
    PLAIN
  }

  /** An event that has one image, and no order of its own. */
  static Event of(Format format, Origin origin, Op op, long micros, Fields row) {
    boolean delete = op == Op.DELETE;
    Commit commit = Commit.unordered(micros);
    return new Event(
        format, origin, op, commit, 0, delete ? row : null, delete ? null : row, null, null);
  }
}
