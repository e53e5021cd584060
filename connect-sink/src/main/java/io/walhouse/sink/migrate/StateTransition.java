package io.walhouse.sink.migrate;

import io.walhouse.contract.Shape;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.sink.layout.SourceFixRequiredException;
import io.walhouse.sink.state.SourceState;
import java.util.Objects;

/**
 * How a source's stored state changes when its table takes a new shape.
 *
 * @param before the state until now
 */
record StateTransition(SourceState before, Shape shape) {

  /**
   * Whether the shape is new to the table, and a backfill follows it. That does not count for a
   * script, which may send no row of it here.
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

  /** Whether the stored rows are right only after a backfill. */
  boolean awaitsBackfill() {
    return isBackfilled() || isRemapped();
  }

  /**
   * Whether the state must be written. Each start gives a shape a new revision, and that alone is
   * not worth a write.
   */
  boolean mustBeStored() {
    return isBackfilled() || !keepsEpoch();
  }

  private boolean keepsEpoch() {
    ShapeRevision stored = before.progress().revision();
    return shape.revision() == null
        || (stored != null && stored.epoch() == shape.revision().epoch());
  }

  /** Refuses a shape from another Postgres server, unless a resync has raised the epoch. */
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
