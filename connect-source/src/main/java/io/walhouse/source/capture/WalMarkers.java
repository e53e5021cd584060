package io.walhouse.source.capture;

import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.ServerNotReadyException;
import io.walhouse.source.state.ReferenceCommit;
import io.walhouse.source.wal.SynchronizedStandbys;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Writes markers to the WAL, and so makes what a query has seen as durable as what the stream
 * brings. With {@code synchronous_commit = off}, a query sees commits that a crash can still undo.
 */
public final class WalMarkers {
  private static final Duration STANDBY_PATIENCE = Duration.ofSeconds(10);

  private final PostgresSession session;
  private final StreamState streamState;
  private final SynchronizedStandbys standbys;
  private long durable;

  public WalMarkers(
      PostgresSession session, StreamState streamState, SynchronizedStandbys standbys) {
    this.session = session;
    this.streamState = streamState;
    this.standbys = standbys;
  }

  /** A durable position after every commit so far, which the stream is sure to pass. */
  public long write() {
    long marker = session.writeMarker();
    secure(marker);
    return marker;
  }

  /** Makes every commit so far durable. An idle server needs no marker for that. */
  void flush() {
    long marker = session.writeMarkerAfter(Math.max(durable, streamState.position()));
    if (marker != 0) {
      secure(marker);
    }
  }

  private void secure(long marker) {
    long[] now =
        session
            .first(
                "SELECT pg_current_wal_flush_lsn(), (extract(epoch FROM clock_timestamp()) * 1e6)::int8 + 1",
                row -> new long[] {Lsn.parse(row.getString(1)), row.getLong(2)})
            .orElseThrow();
    Instant deadline = Instant.now().plus(STANDBY_PATIENCE);
    for (List<String> behind = standbys.behind(now[0]);
        !behind.isEmpty();
        behind = standbys.behind(now[0])) {
      if (Instant.now().isAfter(deadline)) {
        throw new ServerNotReadyException(
            "Postgres holds changes back for the standby slots in synchronized_standby_slots: "
                + String.join(", ", behind));
      }
      session.execute("SELECT pg_sleep(0.002)");
    }
    durable = now[0];
    streamState.witness(new ReferenceCommit(marker, now[1]));
  }
}
