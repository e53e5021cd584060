package io.walhouse.source.pipeline;

import io.walhouse.source.capture.Ledger;
import io.walhouse.source.capture.Markers;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.catalog.Writers;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.State;
import java.util.List;

/**
 * Says when the stream needs a new WAL sender. On releases from before May 2025, a transaction that
 * wrote to a table before and after it was published leaves the sender believing for good that it
 * is not. A sender that starts after all such transactions never learns that, and a copy then
 * brings what the old one left out.
 */
final class Renewal {
  private static final long LOOK_NANOS = 50_000_000;

  private final Session session;
  private final Ledger ledger;
  private final Markers markers;
  private List<Long> joining = List.of();
  private int[] writers = {};
  private long marker;
  private long nextLook = System.nanoTime();

  Renewal(Session session, Ledger ledger, Markers markers) {
    this.session = session;
    this.ledger = ledger;
    this.markers = markers;
  }

  boolean isDue() {
    State state = ledger.state();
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
          Writers.of(
              session,
              joining.stream()
                  .filter(state.tables()::containsKey)
                  .flatMap(table -> state.table(table).parts().stream())
                  .map(Table.Part::oid)
                  .toList());
    }
    if (marker == 0 && System.nanoTime() - nextLook >= 0) {
      nextLook = System.nanoTime() + LOOK_NANOS;
      marker = session.snapshot().seesAll(writers) ? markers.write() : 0;
    }
    return marker != 0 && ledger.open() == null && ledger.position() >= marker;
  }

  void done() {
    ledger.set(ledger.state().withJoining(List.of()));
  }
}
