package io.walhouse.source.catalog;

import io.walhouse.contract.ByteSlice;

/**
 * Chooses how many rows the next chunk has, so that they take about half a second and 32 MB.
 *
 * <p>The time until a chunk's first row is its fixed cost: round trips, and planning for each
 * partition. Fewer rows would not lower that. So it does not count, and where it is high, chunks
 * grow to make up for it.
 */
public final class ChunkSizer {
  static final long TARGET_BYTES = 32 << 20;
  static final long TARGET_NANOS = 500_000_000;
  static final int MAX_GROWTH = 8;

  /** The rows should take this many times the fixed cost, within {@link #MAX_STRETCH} targets. */
  static final int TIMES_FIXED_COST = 8;

  static final int MAX_STRETCH = 4;
  private static final int FIRST_ROWS = 5000;

  private int rows = FIRST_ROWS;

  /**
   * The lowest so far, since finding the first row of a large chunk has a cost for each row too.
   */
  private long fixedNanos = Long.MAX_VALUE;

  /** Times one chunk from its creation on. */
  public static final class Stopwatch {
    private final long start = System.nanoTime();
    private long firstRow;
    private long end;
    private long rows;
    private long bytes;

    public void count(ByteSlice row) {
      if (rows++ == 0) {
        firstRow = System.nanoTime();
      }
      bytes += row.length();
    }

    public void stop() {
      end = System.nanoTime();
    }

    public long rows() {
      return rows;
    }
  }

  public int rows() {
    return rows;
  }

  /** Adapts to a chunk that was read in full. */
  public void adapt(Stopwatch chunk) {
    if (chunk.rows > 0) {
      adapt(chunk.rows, chunk.bytes, chunk.firstRow - chunk.start, chunk.end - chunk.firstRow);
    }
  }

  void adapt(long readRows, long bytes, long untilFirstRow, long afterFirstRow) {
    fixedNanos = Math.min(fixedNanos, untilFirstRow);
    double stretch =
        Math.max(1, Math.min((double) TIMES_FIXED_COST * fixedNanos / TARGET_NANOS, MAX_STRETCH));
    double growth =
        stretch
            * Math.min(
                (double) TARGET_BYTES / (bytes + 1), (double) TARGET_NANOS / (afterFirstRow + 1));
    rows = (int) Math.max(1, readRows * Math.min(growth, MAX_GROWTH));
  }

  public void halve() {
    rows = Math.max(1, rows / 2);
  }
}
