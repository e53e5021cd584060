package io.walhouse.source.capture;

import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.ServerNotReadyException;
import io.walhouse.source.state.ReferenceCommit;
import io.walhouse.source.wal.SynchronizedStandbys;
import java.time.Duration;

/** Writes markers as logical messages, and waits for the synchronized standbys to have them. */
public final class PostgresWalMarkers implements WalMarkers {
  private static final Polling STANDBY_WAIT =
      Polling.every(Duration.ofMillis(2)).atMost(Duration.ofSeconds(10));

  private record Flushed(long lsn, long micros) {}

  private final PostgresSession session;
  private final StreamState streamState;
  private final SynchronizedStandbys standbys;
  private long durable;

  public PostgresWalMarkers(
      PostgresSession session, StreamState streamState, SynchronizedStandbys standbys) {
    this.session = session;
    this.streamState = streamState;
    this.standbys = standbys;
  }

  @Override
  public long currentLsn() {
    return session.currentLsn();
  }

  @Override
  public long writeLocally() {
    return session.writeMarker();
  }

  @Override
  public long write() {
    long marker = session.writeMarker();
    awaitStandbys(marker);
    return marker;
  }

  @Override
  public void flush() {
    long marker = session.writeMarkerAfter(Math.max(durable, streamState.position()));
    if (marker != 0) {
      awaitStandbys(marker);
    }
  }

  private void awaitStandbys(long marker) {
    Flushed now =
        session
            .first(
                "SELECT pg_current_wal_flush_lsn(), (extract(epoch FROM clock_timestamp()) * 1e6)::int8 + 1",
                row -> new Flushed(Lsn.parse(row.getString(1)), row.getLong(2)))
            .orElseThrow();
    if (!STANDBY_WAIT.untilOrInterrupted(() -> standbys.behind(now.lsn()).isEmpty())) {
      throw new ServerNotReadyException(
          "Postgres holds changes back for the standby slots in synchronized_standby_slots: "
              + String.join(", ", standbys.behind(now.lsn())));
    }
    durable = now.lsn();
    streamState.advanceReferenceCommit(new ReferenceCommit(marker, now.micros()));
  }
}
