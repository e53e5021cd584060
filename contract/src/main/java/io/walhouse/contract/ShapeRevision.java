package io.walhouse.contract;

/**
 * When the source adopted a {@link Shape}. A table's later shape always has a later revision, so
 * the sink can tell a replayed record from a schema change. An unchanged shape may get a later one
 * too.
 *
 * @param system the Postgres system identifier. Positions of different servers are not comparable.
 * @param copied a backfill of the whole table follows, and only that gives new columns their values
 */
public record ShapeRevision(String system, int epoch, long lsn, boolean copied) {
  public boolean isBefore(ShapeRevision other) {
    return version().isBefore(other.version());
  }

  public RowVersion version() {
    return RowVersion.of(epoch, lsn, 0);
  }
}
