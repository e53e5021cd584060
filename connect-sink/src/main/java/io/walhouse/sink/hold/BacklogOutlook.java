package io.walhouse.sink.hold;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.runtime.BoundedCache;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the rest of a backlog means for its earlier entries. An entry never changes, so a fix in
 * Postgres or in the mapper reaches it only by way of what follows it: a later change of its row, a
 * backfill, or a newer shape.
 */
public final class BacklogOutlook {
  /**
   * What follows for one source table. Numbers are those of entries, and 0 stands for none.
   *
   * @param hasLeft it was dropped or renamed, or the mapper sends it elsewhere
   * @param lastBegun the shape with which its last backfill began
   * @param backfilledAt the BEGIN of its last backfill that has also ended
   */
  record Source(
      long last,
      @Nullable Shape newest,
      boolean hasLeft,
      long truncatedAt,
      @Nullable Shape lastBegun,
      long backfilledAt) {}

  private static final Source UNKNOWN = new Source(0, null, false, 0, null, 0);

  private final Map<String, Source> sources;
  private final BoundedCache<Shape, Source> byShape = BoundedCache.byIdentity();
  private final BoundedCache<Shape, Shape> updated = BoundedCache.byIdentity();

  BacklogOutlook(Map<String, Source> sources) {
    this.sources = sources;
  }

  private Source source(BacklogEntry entry) {
    return byShape.get(
        entry.change().shape(),
        shape -> sources.getOrDefault(BacklogRows.sourceOf(shape), UNKNOWN));
  }

  /** The number of the last entry that it knows. */
  public long last() {
    return sources.values().stream().mapToLong(Source::last).max().orElse(0);
  }

  /** Whether no further change will come that could fix anything. */
  public boolean haveAllSourcesLeft() {
    return !sources.isEmpty() && sources.values().stream().allMatch(Source::hasLeft);
  }

  /**
   * Whether a whole backfill follows the entry. A script may send this destination no row of it.
   */
  public boolean isBackfilledLater(BacklogEntry entry) {
    return entry.number() < source(entry).backfilledAt()
        && !entry.change().shape().route().scripted();
  }

  /**
   * For a destination without history: whether a backfill or a TRUNCATE undoes all that the entry
   * would do.
   */
  public boolean isOvertaken(BacklogEntry entry) {
    Op op = entry.change().op();
    return (op != Op.RENAME && op != Op.DROP && isBackfilledLater(entry))
        || (op.hasRows() && entry.number() < source(entry).truncatedAt());
  }

  /** Whether the table has changed since the entry, and no backfill has begun since that. */
  public boolean hasChangedWithoutBackfill(BacklogEntry entry) {
    Source source = source(entry);
    return source.newest() != null
        && !alike(source.newest(), entry.change().shape())
        && !alike(source.newest(), source.lastBegun());
  }

  private static boolean alike(Shape one, @Nullable Shape other) {
    return other != null
        && one.columns().equals(other.columns())
        && one.key().equals(other.key())
        && one.identity() == other.identity()
        && one.route().equals(other.route());
  }

  /**
   * The entry as today's mapper wants it stored: with the types and the route of its source's
   * newest shape.
   */
  public BacklogEntry underNewestMapper(BacklogEntry entry) {
    Source source = source(entry);
    Shape newest = source.newest();
    Change change = entry.change();
    if (newest == null || entry.number() > source.last()) {
      return entry;
    }
    Shape shape = updated.get(change.shape(), old -> update(old, newest));
    return entry.with(
        new Change(
            shape,
            change.op(),
            change.commit(),
            change.ordinal(),
            change.before(),
            change.after(),
            change.logged()));
  }

  /** A script's shapes differ from row to row, so only its types are taken over. */
  private static Shape update(Shape old, Shape newest) {
    Shape typed =
        old.with(old.columns().stream().map(column -> withTypeOf(column, newest)).toList());
    return old.route().scripted() || newest.route().scripted() ? typed : typed.with(newest.route());
  }

  private static Column withTypeOf(Column column, Shape newest) {
    int index = newest.indexOf(column.name());
    return index < 0 ? column : column.withOverride(newest.columns().get(index).override());
  }

  /**
   * For a destination without history: what is left to do of a change whose key has a later one.
   * That is nothing, unless the destination needs the old row to find what it has stored.
   */
  public static Optional<BacklogEntry> remainder(BacklogEntry superseded) {
    Change change = superseded.change();
    return switch (change.shape().identity()) {
      case KEY -> Optional.empty();
      case KEY_AND_OLD_ROW ->
          change.before() == null
              ? Optional.empty()
              : Optional.of(
                  superseded.with(
                      new Change(
                          change.shape(),
                          Op.DELETE,
                          change.commit(),
                          change.ordinal(),
                          change.before(),
                          null)));
      case WHOLE_ROW, NONE -> Optional.of(superseded);
    };
  }
}
