package io.walhouse.source.replication;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationVersion;
import io.walhouse.source.catalog.TableProblem;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.ServerNotReadyException;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.source.wal.ServerStart;
import io.walhouse.source.wal.ServerTimeline;
import io.walhouse.source.wal.SynchronizedStandbys;
import io.walhouse.source.wal.WalStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the slot, and makes sure that the stream will continue exactly where it left off. */
final class SlotAcquisition {
  private static final Logger LOG = LoggerFactory.getLogger(SlotAcquisition.class);

  private final ReplicationSettings settings;
  private final PostgresSession session;
  private final WalStream stream;
  private final ServerStart boot;

  SlotAcquisition(ReplicationSettings settings, PostgresSession session, WalStream stream) {
    this.settings = settings;
    this.session = session;
    this.stream = stream;
    boot = ServerStart.read(session);
  }

  /**
   * Starts the stream and returns its offset. {@code latest} gives null before the first run.
   * {@code exact} says that this process has been streaming, and so knows all that was sent.
   */
  SourceOffset start(Supplier<@Nullable SourceOffset> latest, boolean exact) {
    ReplicationSlot slot = ReplicationSlot.read(session, settings.slot()).orElse(null);
    if (slot != null && slot.pid() != 0) {
      throw new ServerNotReadyException(
          "Slot "
              + settings.slot()
              + " is in use by process "
              + slot.pid()
              + "; standing by to take over");
    }
    SourceOffset known = latest.get();
    ServerTimeline server = stream.timeline();
    SourceOffset start;
    try {
      start = known == null ? first(server, slot) : resume(known, exact, server, slot);
    } catch (PostgresException e) {
      throw e.isDuplicate()
          ? new ServerNotReadyException("Another instance is setting up slot " + settings.slot())
          : e;
    }
    stream.start(settings.slot(), settings.rules().publication(), start.lsn(), false);
    // Only now is the slot ours. Another instance may have moved it in the meantime.
    if (confirmed() > start.lsn() || !Objects.equals(latest.get(), known)) {
      throw new ServerNotReadyException(
          "Slot " + settings.slot() + " has just been used by another process");
    }
    return start;
  }

  private SourceOffset first(ServerTimeline server, @Nullable ReplicationSlot slot) {
    boolean published = CatalogWatcher.publicationVersion(session, settings.rules()).isPresent();
    boolean newSlot = slot == null || slot.lost();
    MarkerCheck.require(session, stream);
    ReplicationState state = ReplicationState.fresh(server.system(), server.timeline(), boot.id());
    PublicationVersion publicationVersion = prepare(slot, newSlot, state, true);
    // WAL from before the publication existed cannot be decoded with it.
    return new SourceOffset(
        published || newSlot ? confirmed() : session.writeMarker(),
        state.with(
            on(server, state.history()).with(published && !newSlot ? null : publicationVersion)));
  }

  private SourceOffset resume(
      SourceOffset known, boolean exact, ServerTimeline server, @Nullable ReplicationSlot slot) {
    ReplicationState state = known.state();
    ReplicationState.History history = on(server, state.history());
    if (!new ContinuityCheck(settings, session, stream, server, boot, slot)
        .acceptsGap(known, exact)) {
      return known.advance(known.lsn(), state.with(history));
    }
    if (!state.history().system().equals(server.system())) {
      state = state.forgetTables();
    }
    PublicationVersion publicationVersion = prepare(slot, true, state, false);
    return new SourceOffset(confirmed(), state.with(history.with(publicationVersion)));
  }

  private ReplicationState.History on(ServerTimeline server, ReplicationState.History history) {
    List<String> standbys = new SynchronizedStandbys(session, settings.slot()).names();
    return history.on(server.system(), server.timeline(), boot.id(), standbys);
  }

  /** Creates the publication and the slot. */
  private PublicationVersion prepare(
      @Nullable ReplicationSlot old, boolean newSlot, ReplicationState state, boolean first) {
    CaptureRules rules = settings.rules();
    if (CatalogWatcher.publicationVersion(session, rules).isEmpty()) {
      CatalogWatcher.createPublication(session, rules);
    }
    CatalogWatcher.Reading reading =
        new CatalogWatcher(session, rules).poll(state.remembered()).orElseThrow();
    if (state.tables().isEmpty()) {
      rules.check(reading.names());
    }
    if (first) {
      refuseProblems(reading);
    }
    if (newSlot) {
      LOG.info("Creating replication slot {}, which waits for open transactions", settings.slot());
      try (PostgresSession untimed = settings.sessions().open(Duration.ZERO)) {
        if (old != null) {
          ReplicationSlot.drop(untimed, settings.slot());
        }
        ReplicationSlot.create(untimed, settings.slot(), settings.failoverSlot());
      }
    }
    return reading.publicationVersion();
  }

  /**
   * At the first start, a mistake must leave no slot that retains WAL. Later it holds its table.
   */
  private void refuseProblems(CatalogWatcher.Reading reading) {
    List<ActionableException> problems =
        Stream.concat(
                reading.problems().unpublished().stream(), reading.problems().unreadable().stream())
            .map(TableProblem::error)
            .toList();
    if (!problems.isEmpty()) {
      throw ActionableException.combine(problems);
    }
    List<CapturedTable> tables =
        reading.tables().stream()
            .map(table -> new CapturedTable(table, null, Map.of(), settings.rules()))
            .toList();
    for (CapturedTable captured : tables) {
      captured
          .historyProblem()
          .ifPresent(
              problem -> {
                throw problem;
              });
    }
    PostgresPrerequisites.ofTables(session, settings, tables).enforce();
  }

  private long confirmed() {
    return ReplicationSlot.read(session, settings.slot()).orElseThrow().confirmed();
  }
}
