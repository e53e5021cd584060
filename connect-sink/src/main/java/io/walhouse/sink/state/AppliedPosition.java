package io.walhouse.sink.state;

import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ShapeRevision;
import org.jspecify.annotations.Nullable;

/**
 * How far a table has applied one source's changes. It never goes back. This is stored as JSON.
 *
 * @param revision that of the last shape that the table was migrated to
 * @param floor a truncate or a sweep has removed the rows below this version
 * @param swept the version of the last sweep
 * @param begunMicros when the source sent the last BEGIN, by its own clock
 * @param copying the stored rows may be wrong until the next sweep
 * @param frozen the view must show the rows as they were, until the next sweep
 * @param seenPart the number of a part that had rows of this source, by which a TRUNCATE in
 *     ClickHouse is noticed; 0 while there is none
 */
public record AppliedPosition(
    @Nullable ShapeRevision revision,
    RowVersion floor,
    RowVersion swept,
    long begunMicros,
    boolean copying,
    boolean frozen,
    long seenPart) {
  public static final AppliedPosition NONE =
      new AppliedPosition(null, RowVersion.ZERO, RowVersion.ZERO, 0, false, false, 0);

  /** Whether the table has been fitted to a later shape than this. */
  public boolean isPast(Shape shape) {
    return revision != null && shape.revision() != null && shape.revision().isBefore(revision);
  }

  public AppliedPosition at(@Nullable ShapeRevision next) {
    return new AppliedPosition(
        next == null ? revision : next, floor, swept, begunMicros, copying, frozen, seenPart);
  }

  AppliedPosition begun(long micros) {
    return new AppliedPosition(revision, floor, swept, micros, copying, frozen, 0);
  }

  public AppliedPosition awaitingBackfill(boolean freeze) {
    return new AppliedPosition(
        revision, floor, swept, begunMicros, true, frozen || freeze, seenPart);
  }

  public AppliedPosition truncated(RowVersion version) {
    return new AppliedPosition(
        revision,
        floor.isBefore(version) ? version : floor,
        swept,
        begunMicros,
        copying,
        frozen,
        0);
  }

  AppliedPosition swept(RowVersion version) {
    return new AppliedPosition(
        revision, truncated(version).floor, version, begunMicros, false, false, 0);
  }

  public AppliedPosition withSeenPart(long block) {
    return new AppliedPosition(revision, floor, swept, begunMicros, copying, frozen, block);
  }
}
