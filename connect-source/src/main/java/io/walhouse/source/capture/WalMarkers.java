package io.walhouse.source.capture;

/**
 * Positions in the server's WAL. Writing a marker makes what a query has seen as durable as what
 * the stream delivers. That matters with {@code synchronous_commit = off}, where a query sees
 * commits that a crash can still undo.
 */
public interface WalMarkers {
  /** A position after every commit so far. The stream of an idle server may never reach it. */
  long currentLsn();

  /** Returns a durable position after every commit so far, which the stream is sure to pass. */
  long write();

  /** Like {@link #write}, but does not wait for standbys. */
  long writeLocally();

  /** Makes every commit so far durable. An idle server needs no marker for that. */
  void flush();
}
