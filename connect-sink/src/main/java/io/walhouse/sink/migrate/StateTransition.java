package io.walhouse.sink.migrate;

import io.walhouse.contract.Shape;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.sink.layout.SourceFixRequiredException;
import io.walhouse.sink.state.SourceState;
import java.util.Objects;

/**
 * What it means for one source's state that its table takes a shape.
 *
 * @param before the state until now
 */
record StateTransition(SourceState before, Shape shape) {

  /**
   * Whether the shape is new to the table, and brings a copy. A script may send it no row of that.
   */
  private boolean isBackfilled() {
    ShapeRevision revision = shape.revision();
    return revision != null
        && revision.copied()
        && !revision.equals(before.progress().revision())
        && !shape.route().scripted();
  }

  /** Whether a mapper on the sink's side has changed, which the source knows nothing of. */
  boolean isRemapped() {
    return shape.revision() != null
        && before.progress().revision() != null
        && !isBackfilled()
        && !shape.route().scripted()
        && !Objects.equals(before.route().mapping(), shape.route().mapping());
  }

  /** Whether the stored rows are right only after a copy. */
  boolean awaitsBackfill() {
    return isBackfilled() || isRemapped();
  }

  /** Each start gives a shape a new revision, which alone is not worth a write. */
  boolean mustBeStored() {
    return isBackfilled() || !keepsEpoch();
  }

  private boolean keepsEpoch() {
    ShapeRevision stored = before.progress().revision();
    return shape.revision() == null
        || (stored != null && stored.epoch() == shape.revision().epoch());
  }

  /** A resync, which is the way to another server, raises the epoch. */
  void checkServer() {
    ShapeRevision stored = before.progress().revision();
    if (stored != null
        && shape.revision() != null
        && keepsEpoch()
        && !stored.system().equals(shape.revision().system())) {
      throw new SourceFixRequiredException(
          "%s gets %s from two Postgres servers under the topic.prefix %s."
              .formatted(before.target(), shape.origin().table(), shape.origin().server()),
          "Give each source a topic.prefix of its own. If the second server replaces the first, run `walhouse resync` (for a Connect cluster, with --connect URL).");
    }
  }
}
