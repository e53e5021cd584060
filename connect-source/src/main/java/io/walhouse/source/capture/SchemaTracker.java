package io.walhouse.source.capture;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.UnwrittenPartitions;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.state.BackfillJob;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Polls the catalog, and keeps the {@link CapturedTables} in step with it. */
public final class SchemaTracker {
  private final CatalogWatcher catalog;
  private final StreamState streamState;
  private final SchemaEventEmitter emitter;
  private final RequiredBackfills backfills;
  private final CapturedTables tables;
  private final TableHolds holds;

  public SchemaTracker(
      PostgresSession session,
      CaptureRules rules,
      StreamState streamState,
      RecordBuffer recordBuffer,
      WalMarkers markers,
      boolean backfillNewTables) {
    this.streamState = streamState;
    catalog = new CatalogWatcher(session, rules);
    emitter = new SchemaEventEmitter(rules, streamState, recordBuffer, markers);
    backfills =
        new RequiredBackfills(
            rules, streamState, session.missesInvalidations(), new UnwrittenPartitions(session));
    holds = new TableHolds(streamState, rules);
    tables =
        new CapturedTables(
            rules, streamState, markers, emitter, backfills, holds, backfillNewTables);
  }

  /** Reads the catalog. Returns whether the way to read the WAL may have changed. */
  public boolean refresh() {
    Optional<CatalogWatcher.Reading> reading = catalog.poll(streamState.state().remembered());
    streamState.forgetSeen(catalog.snapshot());
    boolean changed = tables.update(reading);
    streamState.catalogWasRead();
    return changed;
  }

  public @Nullable CapturedTable get(long table) {
    return tables.get(table);
  }

  /** See {@link CapturedTables#containing}. */
  public List<CapturedTable> containing(long relation) {
    return tables.containing(relation);
  }

  /** Whether the last reading of the catalog includes this transaction's DDL. */
  public boolean knows(int xid) {
    return catalog.snapshot().sees(xid);
  }

  /** How long a poll of the catalog takes the server when nothing has changed. */
  public long pollNanos() {
    return catalog.pollNanos();
  }

  /** Whether the job may read now. */
  public boolean mayRun(BackfillJob job) {
    return backfills.mayRun(job);
  }

  /** See {@link SchemaEventEmitter#announceBackfill}. */
  public void announceBackfill(CapturedTable captured) {
    emitter.announceBackfill(captured);
  }

  /** Ensures a backfill that begins after {@code lsn}, where the stream cannot deliver a change. */
  public void requireBackfill(CapturedTable captured, long lsn, String reason) {
    backfills.requireAfter(captured, lsn, reason);
  }

  /** Ensures a backfill of rows that could not be read again. */
  public void requireBackfill(UnreadRows rows) {
    backfills.require(rows);
  }

  /**
   * Throws the problem if the table has a history, which would lose what is passed over because of
   * it.
   */
  public void requireNoHistory(CapturedTable captured, ActionableException problem) {
    holds.requireNoHistory(captured.fingerprint(), problem);
  }

  public TableHolds holds() {
    return holds;
  }
}
