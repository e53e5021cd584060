package io.walhouse.contract.envelope;

import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.TableOrigin;
import org.jspecify.annotations.Nullable;

/**
 * What a foreign record says, whatever its format. A record is foreign if it carries no shape.
 *
 * @param logged that field of a Walhouse envelope
 * @param verbatims that field of a Walhouse envelope
 */
record ForeignEvent(
    Format format,
    TableOrigin origin,
    Op op,
    CommitPosition commit,
    long ordinal,
    @Nullable NamedValues before,
    @Nullable NamedValues after,
    @Nullable NamedValues logged,
    @Nullable NamedValues verbatims) {

  enum Format {
    ENVELOPE,
    /** One image of a captured row, or a tombstone. */
    FLAT,
    /** Not from a database. */
    PLAIN
  }

  /** An event that has one image, and no order of its own. */
  static ForeignEvent of(Format format, TableOrigin origin, Op op, long micros, NamedValues row) {
    boolean delete = op == Op.DELETE;
    CommitPosition commit = CommitPosition.unordered(micros);
    return new ForeignEvent(
        format, origin, op, commit, 0, delete ? row : null, delete ? null : row, null, null);
  }
}
