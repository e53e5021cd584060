package io.walhouse.source.replication;

import io.walhouse.source.capture.StreamState;
import io.walhouse.source.capture.WalMarkers;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.WritingTransactions;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.QueryPacer;
import io.walhouse.source.state.ReplicationState;
import java.time.Duration;
import java.util.List;

/**
 * Says when the stream needs a new WAL sender. On releases from before May 2025, a transaction that
 * wrote to a table before and after it was published leaves the sender believing permanently that
 * it is not. A sender that starts after all such transactions does not have that fault, and a
 * backfill then sends what the old one left out.
 */
final class WalSenderRestart {

  private final PostgresSession session;
  private final StreamState streamState;
  private final WalMarkers markers;
  private List<Long> joining = List.of();
  private int[] writers = {};
  private long marker;
  private final QueryPacer pacer = new QueryPacer(Duration.ofMillis(50));

  WalSenderRestart(PostgresSession session, StreamState streamState, WalMarkers markers) {
    this.session = session;
    this.streamState = streamState;
    this.markers = markers;
  }

  boolean isDue() {
    ReplicationState state = streamState.state();
    if (state.joining().isEmpty()) {
      return false;
    }
    // By identity, since a table may join once more while it waits.
    @SuppressWarnings("ReferenceEquality")
    boolean more = state.joining() != joining;
    if (more) {
      joining = state.joining();
      marker = 0;
      writers =
          WritingTransactions.read(session)
              .of(
                  joining.stream()
                      .filter(state.tables()::containsKey)
                      .flatMap(table -> state.table(table).parts().stream())
                      .map(PublishedTable.Part::oid)
                      .toList());
    }
    if (marker == 0) {
      pacer.runIfDue(() -> marker = session.snapshot().seesAll(writers) ? markers.write() : 0);
    }
    return marker != 0 && streamState.openTransaction() == null && streamState.position() >= marker;
  }

  void done() {
    streamState.set(streamState.state().withJoining(List.of()));
  }
}
