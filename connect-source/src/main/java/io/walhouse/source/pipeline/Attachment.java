package io.walhouse.source.pipeline;

import io.walhouse.contract.TableName;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.Edition;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.postgres.NotYetException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.source.wal.Boot;
import io.walhouse.source.wal.Lineage;
import io.walhouse.source.wal.Slot;
import io.walhouse.source.wal.Standbys;
import io.walhouse.source.wal.WalStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the slot, and makes sure that the stream will continue exactly where it left off. */
final class Attachment {
  private static final Logger LOG = LoggerFactory.getLogger(Attachment.class);

  private final Setup setup;
  private final Session session;
  private final WalStream stream;
  private final Boot boot;

  Attachment(Setup setup, Session session, WalStream stream) {
    this.setup = setup;
    this.session = session;
    this.stream = stream;
    boot = Boot.read(session);
  }

  /**
   * Starts the stream and returns its checkpoint. {@code latest} gives null before the first run.
   * {@code exact} says that this process has been streaming, and so knows all that was sent.
   */
  Checkpoint start(Supplier<@Nullable Checkpoint> latest, boolean exact) {
    Slot slot = Slot.read(session, setup.slot()).orElse(null);
    if (slot != null && slot.pid() != 0) {
      throw new NotYetException(
          "Slot "
              + setup.slot()
              + " is in use by process "
              + slot.pid()
              + "; standing by to take over");
    }
    Checkpoint known = latest.get();
    Lineage server = stream.lineage();
    Checkpoint start;
    try {
      start = known == null ? first(server, slot) : resume(known, exact, server, slot);
    } catch (PostgresException e) {
      throw e.isDuplicate()
          ? new NotYetException("Another instance is setting up slot " + setup.slot())
          : e;
    }
    stream.start(setup.slot(), setup.rules().publication(), start.lsn(), false);
    // Only now is the slot ours. Another instance may have moved it in the meantime.
    if (confirmed() > start.lsn() || !Objects.equals(latest.get(), known)) {
      throw new NotYetException("Slot " + setup.slot() + " has just been used by another process");
    }
    return start;
  }

  private Checkpoint first(Lineage server, @Nullable Slot slot) {
    boolean published = Catalog.edition(session, setup.rules()).isPresent();
    boolean newSlot = slot == null || slot.lost();
    Edition edition = prepare(slot, newSlot, Map.of());
    State state = State.fresh(server.system(), server.timeline(), boot.id());
    // WAL from before the publication existed cannot be decoded with it.
    return new Checkpoint(
        published || newSlot ? confirmed() : session.writeMarker(),
        state.with(on(server, state.history()).with(published && !newSlot ? null : edition)));
  }

  private Checkpoint resume(Checkpoint known, boolean exact, Lineage server, @Nullable Slot slot) {
    State state = known.state();
    State.History history = on(server, state.history());
    if (!new Continuity(setup, session, server, boot, slot).acceptsGap(known, exact)) {
      return known.advance(known.lsn(), state.with(history));
    }
    if (!state.history().system().equals(server.system())) {
      state = state.forgetTables();
    }
    Edition edition = prepare(slot, true, state.firstNames());
    return new Checkpoint(confirmed(), state.with(history.with(edition)));
  }

  private State.History on(Lineage server, State.History history) {
    List<String> standbys = new Standbys(session, setup.slot()).names();
    return history.on(server.system(), server.timeline(), boot.id(), standbys);
  }

  /** Tries the tables against the mapper first, so that a mistake leaves no slot holding WAL. */
  private Edition prepare(@Nullable Slot old, boolean newSlot, Map<Long, TableName> firstNames) {
    Rules rules = setup.rules();
    if (Catalog.edition(session, rules).isEmpty()) {
      Catalog.createPublication(session, rules);
    }
    Catalog.Reading reading = new Catalog(session, rules).poll(firstNames).orElseThrow();
    if (firstNames.isEmpty()) {
      rules.check(reading.names());
    }
    List<Capture> captures =
        reading.tables().stream()
            .map(table -> new Capture(table, reading.aliases().get(table.oid()), rules))
            .toList();
    Prerequisites.ofTables(session, setup, captures).enforce();
    if (newSlot) {
      LOG.info("Creating replication slot {}, which waits for open transactions", setup.slot());
      try (Session patient = setup.server().open(Duration.ZERO)) {
        if (old != null) {
          Slot.drop(patient, setup.slot());
        }
        Slot.create(patient, setup.slot(), setup.failoverSlot());
      }
    }
    return reading.edition();
  }

  private long confirmed() {
    return Slot.read(session, setup.slot()).orElseThrow().confirmed();
  }
}
