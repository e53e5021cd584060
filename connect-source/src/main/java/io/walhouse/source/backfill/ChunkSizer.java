package io.walhouse.source.backfill;

/** Chooses how many rows the next chunk has, so that it takes about half a second and 32 MB. */
final class ChunkSizer {
  static final long TARGET_BYTES = 32 << 20;
  static final long TARGET_NANOS = 500_000_000;
  static final int MAX_GROWTH = 4;
  private static final int FIRST_ROWS = 5000;

  private int rows = FIRST_ROWS;

  int rows() {
    return rows;
  }

  /** Adapts to a chunk that was read in full. */
  void adapt(long readRows, long bytes, long nanos) {
    double growth = Math.min((double) TARGET_BYTES / (bytes + 1), (double) TARGET_NANOS / nanos);
    rows = (int) Math.max(1, readRows * Math.min(growth, MAX_GROWTH));
  }

  void halve() {
    rows = Math.max(1, rows / 2);
  }
}
