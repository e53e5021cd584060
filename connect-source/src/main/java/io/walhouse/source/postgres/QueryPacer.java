package io.walhouse.source.postgres;

import java.time.Duration;

/**
 * Spaces out a repeated query of the polling thread, so that it takes a limited share of that
 * thread's time, however far away the server is.
 */
public final class QueryPacer {
  private static final int PAUSE_FACTOR = 4;

  /** A query that takes longer was held up by something other than distance. */
  private static final long MAX_QUERY_NANOS = 500_000_000;

  private final long minPauseNanos;
  private long next = System.nanoTime();

  public QueryPacer(Duration minPause) {
    minPauseNanos = minPause.toNanos();
  }

  public void runIfDue(Runnable query) {
    long start = System.nanoTime();
    if (start - next >= 0) {
      query.run();
      long end = System.nanoTime();
      next = end + Math.max(minPauseNanos, PAUSE_FACTOR * Math.min(end - start, MAX_QUERY_NANOS));
    }
  }
}
