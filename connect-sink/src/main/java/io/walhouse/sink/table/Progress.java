package io.walhouse.sink.table;

import io.walhouse.contract.Revision;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Version;
import org.jspecify.annotations.Nullable;

/**
 * How far a table has followed one source. It never goes back behind that.
 *
 * @param revision that of the shape which the table was last fitted to
 * @param floor a truncate or a sweep has removed the rows below this version
 * @param swept the version of the last sweep
 * @param begunMicros when the source sent the last BEGIN, by its own clock
 * @param copying the stored rows may be wrong until the next sweep
 * @param frozen the view must show the rows as they were, until the next sweep
 * @param seenPart see {@link TruncateWatch}; 0 while no rows are known to be there
 */
record Progress(
    @Nullable Revision revision,
    Version floor,
    Version swept,
    long begunMicros,
    boolean copying,
    boolean frozen,
    long seenPart) {
  static final Progress NONE = new Progress(null, Version.ZERO, Version.ZERO, 0, false, false, 0);

  /** Whether the table has been fitted to a later shape than this. */
  boolean isPast(Shape shape) {
    return revision != null && shape.revision() != null && shape.revision().isBefore(revision);
  }

  Progress at(@Nullable Revision next) {
    return new Progress(
        next == null ? revision : next, floor, swept, begunMicros, copying, frozen, seenPart);
  }

  Progress begun(long micros) {
    return new Progress(revision, floor, swept, micros, copying, frozen, 0);
  }

  Progress awaitingCopy(boolean freeze) {
    return new Progress(revision, floor, swept, begunMicros, true, frozen || freeze, seenPart);
  }

  Progress truncated(Version version) {
    return new Progress(
        revision,
        floor.isBefore(version) ? version : floor,
        swept,
        begunMicros,
        copying,
        frozen,
        0);
  }

  Progress swept(Version version) {
    return new Progress(revision, truncated(version).floor, version, begunMicros, false, false, 0);
  }

  Progress withSeenPart(long block) {
    return new Progress(revision, floor, swept, begunMicros, copying, frozen, block);
  }
}
