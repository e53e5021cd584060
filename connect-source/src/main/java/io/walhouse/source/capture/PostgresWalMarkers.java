package io.walhouse.source.capture;

import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.QueryBatch;
import io.walhouse.source.postgres.ServerNotReadyException;
import io.walhouse.source.postgres.WalMarker;
import io.walhouse.source.state.ReferenceCommit;
import io.walhouse.source.wal.SynchronizedStandbys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Writes markers as logical messages, and waits for the synchronized standbys to have them. */
public final class PostgresWalMarkers implements WalMarkers {
  private static final Polling STANDBY_WAIT =
      Polling.every(Duration.ofMillis(2)).atMost(Duration.ofSeconds(10));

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
    WalMarker marker = WalMarker.write(session);
    confirm(marker);
    return marker.lsn();
  }

  @Override
  public void flush() {
    List<WalMarker> written = new ArrayList<>();
    WalMarker.addTo(new QueryBatch(), durableLsn(), written::add).run(session);
    written.forEach(this::confirm);
  }

  /** The WAL up to here needs no marker. */
  long durableLsn() {
    return Math.max(durable, streamState.position());
  }

  /** Waits until the standbys have a marker, which any session may have written. */
  void confirm(WalMarker marker) {
    if (marker.hasStandbys()
        && !STANDBY_WAIT.untilOrInterrupted(() -> standbys.behind(marker.flushed()).isEmpty())) {
      throw new ServerNotReadyException(
          "Postgres holds changes back for the standby slots in synchronized_standby_slots: "
              + String.join(", ", standbys.behind(marker.flushed())));
    }
    durable = marker.flushed();
    streamState.advanceReferenceCommit(new ReferenceCommit(marker.beforeCommit(), marker.micros()));
  }
}
