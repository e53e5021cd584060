package io.walhouse.source.pipeline;

import io.walhouse.contract.Problem;
import io.walhouse.contract.TableName;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.source.wal.Boot;
import io.walhouse.source.wal.Lineage;
import io.walhouse.source.wal.Slot;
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

  /** The server cannot serve this pipeline yet, but may soon. */
  static final class NotYetException extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotYetException(String reason) {
      super(reason);
    }
  }

  Attachment(Setup setup, Session session, WalStream stream) {
    this.setup = setup;
    this.session = session;
    this.stream = stream;
    boot = Boot.read(session);
  }

  /**
   * Starts the stream and returns its checkpoint. {@code latest} gives null before the first run.
   */
  Checkpoint start(Supplier<@Nullable Checkpoint> latest) {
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
      start = known == null ? first(server, slot) : resume(known, server, slot);
    } catch (PostgresException e) {
      throw e.isDuplicate()
          ? new NotYetException("Another instance is setting up slot " + setup.slot())
          : e;
    }
    stream.start(setup.slot(), setup.rules().publication(), start.lsn());
    // Only now is the slot ours. Another instance may have moved it in the meantime.
    if (Slot.read(session, setup.slot()).orElseThrow().confirmed() > start.lsn()
        || !Objects.equals(latest.get(), known)) {
      throw new NotYetException("Slot " + setup.slot() + " has just been used by another process");
    }
    return start;
  }

  private Checkpoint first(Lineage server, @Nullable Slot slot) {
    boolean published = Catalog.hasPublication(session, setup.rules());
    long lsn = prepare(slot, slot == null || slot.lost(), Map.of());
    // WAL from before the publication existed cannot be decoded with it.
    return new Checkpoint(
        published || slot == null ? lsn : session.writeMarker(),
        State.fresh(server.system(), server.timeline(), boot.id()));
  }

  private Checkpoint resume(Checkpoint known, Lineage server, @Nullable Slot slot) {
    State state = known.state();
    State.History history = state.history();
    String gap = acceptedGap(known, server, slot);
    if (!history.system().equals(server.system())) {
      state = state.forgetTables();
    }
    return new Checkpoint(
        gap == null ? known.lsn() : prepare(slot, true, state.firstNames()),
        state.with(
            new State.History(
                history.epoch(), server.system(), server.timeline(), boot.id(), history.resync())));
  }

  /** Throws unless there is no gap, or a resync has accepted it. */
  @Nullable String acceptedGap(Checkpoint known, Lineage server, @Nullable Slot slot) {
    String gap = gap(known, server, slot);
    if (gap != null && !known.state().history().resync()) {
      throw new Problem(
          "Changes may have been missed: " + gap + ".",
          "Stop Walhouse and run `walhouse resync` (for a Connect cluster, with --connect URL), which copies every table again.");
    }
    return gap;
  }

  private @Nullable String gap(Checkpoint known, Lineage server, @Nullable Slot slot) {
    State.History history = known.state().history();
    String position = Lsn.format(known.lsn());
    if (!history.system().equals(server.system())) {
      return "this is another Postgres server than before";
    }
    if (!server.includes(history.timeline(), known.lsn())
        || boot.hasLost(history.boot(), known.lsn())) {
      return "the server was restored or promoted, and its history lacks position " + position;
    }
    if (slot == null || slot.lost()) {
      return "replication slot "
          + setup.slot()
          + (slot == null ? " no longer exists" : " was invalidated");
    }
    if (slot.confirmed() > known.lsn()) {
      return "replication slot "
          + setup.slot()
          + " was recreated or advanced to "
          + Lsn.format(slot.confirmed())
          + ", past the stored position "
          + position;
    }
    return Catalog.hasPublication(session, setup.rules())
        ? null
        : "publication " + setup.rules().publication() + " no longer exists";
  }

  /** Tries the tables against the mapper first, so that a mistake leaves no slot holding WAL. */
  private long prepare(@Nullable Slot old, boolean newSlot, Map<Long, TableName> firstNames) {
    Rules rules = setup.rules();
    if (!Catalog.hasPublication(session, rules)) {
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
    return Slot.read(session, setup.slot()).orElseThrow().confirmed();
  }
}
