package io.walhouse.source.replication;

import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationVersion;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.WalGapException;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.source.wal.ServerStart;
import io.walhouse.source.wal.ServerTimeline;
import io.walhouse.source.wal.SynchronizedStandbys;
import io.walhouse.source.wal.WalHistoryCheck;
import io.walhouse.source.wal.WalStream;
import org.jspecify.annotations.Nullable;

/** Decides whether a server can continue the stream exactly at an offset. */
record ContinuityCheck(
    ReplicationSettings settings,
    PostgresSession session,
    WalStream unstarted,
    ServerTimeline server,
    ServerStart boot,
    @Nullable ReplicationSlot slot) {

  /**
   * Whether there is a gap that a resync has accepted. Throws for any other. {@code exact} says
   * that nothing was sent after the offset, which only the process that sent it can know.
   */
  boolean acceptsGap(SourceOffset known, boolean exact) {
    String gap = gap(known, exact);
    if (gap != null && !known.state().history().resync()) {
      throw new WalGapException(gap);
    }
    return gap != null;
  }

  private @Nullable String gap(SourceOffset known, boolean exact) {
    ReplicationState.History history = known.state().history();
    long sent = Math.max(known.lsn(), known.referenceCommit().lsn() + 1);
    String lost =
        "the server was restored or promoted, and its history lacks position " + Lsn.format(sent);
    if (!history.system().equals(server.system())) {
      return "this is another Postgres server than before";
    }
    if (!server.mayInclude(history.timeline(), sent, unstarted)
        || boot.hasLost(history.boot(), sent)) {
      return lost;
    }
    if (slot == null || slot.lost()) {
      return "replication slot "
          + settings.slot()
          + (slot == null ? " no longer exists" : " was invalidated");
    }
    if (slot.confirmed() > known.lsn()) {
      return "replication slot %s was recreated or advanced to %s, past the stored position %s"
          .formatted(settings.slot(), Lsn.format(slot.confirmed()), Lsn.format(known.lsn()));
    }
    if (!exact
        && server.timeline() != history.timeline()
        && !new SynchronizedStandbys(session, settings.slot()).wasAmong(history.standbys())) {
      return "the server was restored or promoted while Walhouse was stopped, and may lack commits that were sent after the stored position, since synchronized_standby_slots did not list it";
    }
    String unpublished = publicationGap(history);
    if (unpublished != null) {
      return unpublished;
    }
    boolean sameRun = boot.is(history.boot()) && server.timeline() == history.timeline();
    return sameRun || slot.pid() != 0 || replays(known, slot) ? null : lost;
  }

  /** WAL from a time without the publication cannot be decoded. */
  private @Nullable String publicationGap(ReplicationState.History history) {
    String name = "publication " + settings.rules().publication();
    PublicationVersion now =
        CatalogWatcher.publicationVersion(session, settings.rules()).orElse(null);
    PublicationVersion before = history.publication();
    if (now == null) {
      return name + " no longer exists";
    }
    if (before != null && before.oid() != now.oid()) {
      return name + " was replaced by another";
    }
    return history.resync() && !now.equals(before) ? name + " may have had another name" : null;
  }

  private boolean replays(SourceOffset known, ReplicationSlot idle) {
    WalHistoryCheck replay = new WalHistoryCheck(known, idle);
    if (!replay.isNeeded()) {
      return true;
    }
    boolean agrees;
    try (WalStream stream = WalStream.connect(settings.sessions())) {
      long from = Math.max(known.referenceCommit().lsn(), idle.confirmed());
      stream.start(settings.slot(), settings.rules().publication(), from, true);
      agrees = replay.agrees(stream, server.lsn());
    }
    ReplicationSlot.awaitIdle(session, settings.slot());
    return agrees;
  }
}
