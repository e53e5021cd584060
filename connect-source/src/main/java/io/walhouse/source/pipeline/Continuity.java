package io.walhouse.source.pipeline;

import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.Edition;
import io.walhouse.source.postgres.GapException;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.source.wal.Boot;
import io.walhouse.source.wal.Lineage;
import io.walhouse.source.wal.Replay;
import io.walhouse.source.wal.Slot;
import io.walhouse.source.wal.Standbys;
import io.walhouse.source.wal.WalStream;
import org.jspecify.annotations.Nullable;

/** Decides whether a server can continue the stream exactly where a checkpoint left off. */
record Continuity(Setup setup, Session session, Lineage server, Boot boot, @Nullable Slot slot) {

  /**
   * Whether there is a gap that a resync has accepted. Throws for any other. {@code exact} says
   * that nothing was sent after the checkpoint, which only the process that sent it can know.
   */
  boolean acceptsGap(Checkpoint known, boolean exact) {
    String gap = gap(known, exact);
    if (gap != null && !known.state().history().resync()) {
      throw new GapException(gap);
    }
    return gap != null;
  }

  private @Nullable String gap(Checkpoint known, boolean exact) {
    State.History history = known.state().history();
    long sent = Math.max(known.lsn(), known.witness().lsn() + 1);
    String lost =
        "the server was restored or promoted, and its history lacks position " + Lsn.format(sent);
    if (!history.system().equals(server.system())) {
      return "this is another Postgres server than before";
    }
    if (!server.includes(history.timeline(), sent) || boot.hasLost(history.boot(), sent)) {
      return lost;
    }
    if (slot == null || slot.lost()) {
      return "replication slot "
          + setup.slot()
          + (slot == null ? " no longer exists" : " was invalidated");
    }
    if (slot.confirmed() > known.lsn()) {
      return "replication slot %s was recreated or advanced to %s, past the stored position %s"
          .formatted(setup.slot(), Lsn.format(slot.confirmed()), Lsn.format(known.lsn()));
    }
    if (!exact
        && server.timeline() != history.timeline()
        && !new Standbys(session, setup.slot()).wasAmong(history.standbys())) {
      return "the server was restored or promoted while Walhouse was stopped, and may lack commits that were sent after the stored position, since synchronized_standby_slots did not list it";
    }
    String unpublished = publicationGap(history);
    if (unpublished != null) {
      return unpublished;
    }
    return boot.is(history.boot()) || slot.pid() != 0 || replays(known, slot) ? null : lost;
  }

  /** WAL from a time without the publication cannot be decoded. */
  private @Nullable String publicationGap(State.History history) {
    String name = "publication " + setup.rules().publication();
    Edition now = Catalog.edition(session, setup.rules()).orElse(null);
    Edition before = history.publication();
    if (now == null) {
      return name + " no longer exists";
    }
    if (before != null && before.oid() != now.oid()) {
      return name + " was replaced by another";
    }
    return history.resync() && !now.equals(before) ? name + " may have had another name" : null;
  }

  private boolean replays(Checkpoint known, Slot idle) {
    Replay replay = new Replay(known, idle);
    if (!replay.isNeeded()) {
      return true;
    }
    boolean agrees;
    try (WalStream stream = WalStream.connect(setup.server())) {
      long from = Math.max(known.witness().lsn(), idle.confirmed());
      stream.start(setup.slot(), setup.rules().publication(), from, true);
      agrees = replay.agrees(stream, server.lsn());
    }
    Slot.awaitIdle(session, setup.slot());
    return agrees;
  }
}
