package io.walhouse.source.backfill;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.capture.RecordBuffer;
import io.walhouse.source.capture.SchemaTracker;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.capture.UnreadableValueException;
import io.walhouse.source.capture.WalMarkers;
import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.StaleCatalogException;
import io.walhouse.source.catalog.WritingTransactions;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.QueryPacer;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.SourceHold;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the active jobs, in between the stream's changes. */
public final class BackfillScheduler implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BackfillScheduler.class);

  /** A lock that passes sooner is not worth a hold. */
  private static final Duration LOCK_GRACE = Duration.ofSeconds(1);

  private final PostgresSession session;
  private final StreamState streamState;
  private final SchemaTracker schemaTracker;
  private final RecordBuffer recordBuffer;
  private final ReaderPool readers;
  private final WalMarkers markers;
  private final int rowsPerSecond;
  private final Map<Integer, TableBackfill> running = new LinkedHashMap<>();
  private long seenRevision = -1;
  private final QueryPacer markerPacer = new QueryPacer(Duration.ofMillis(20));
  private long nextChunk = System.nanoTime();

  /** {@code rowsPerSecond} is 0 for no limit. */
  public BackfillScheduler(
      ReaderPool readers,
      PostgresSession session,
      StreamState streamState,
      SchemaTracker schemaTracker,
      RecordBuffer recordBuffer,
      WalMarkers markers,
      int rowsPerSecond) {
    this.session = session;
    this.streamState = streamState;
    this.schemaTracker = schemaTracker;
    this.recordBuffer = recordBuffer;
    this.readers = readers;
    this.markers = markers;
    this.rowsPerSecond = rowsPerSecond;
  }

  public boolean isActive() {
    return !running.isEmpty();
  }

  public boolean isReading() {
    return readers.isBusy();
  }

  /**
   * Advances every job, and fills the record buffer with what has been read. Waits at most {@code
   * waitMillis} for the first page.
   */
  public void step(int waitMillis) throws InterruptedException {
    if (recordBuffer.isEmpty()) {
      readers.freeTaken();
    }
    followJobs();
    ChunkDelivery delivery = readers.take(waitMillis);
    for (; delivery != null; delivery = recordBuffer.isFull() ? null : readers.take(0)) {
      accept(delivery);
    }
    followJobs();
    if (isActive()) {
      markerPacer.runIfDue(this::writeMarkerIfNeeded);
      for (TableBackfill backfill : running.values()) {
        advance(backfill);
      }
    }
  }

  private void followJobs() {
    if (streamState.state().revision() == seenRevision) {
      return;
    }
    Map<Integer, BackfillJob> runnable = new LinkedHashMap<>();
    streamState.state().jobs().all().stream()
        .filter(
            job ->
                job.status() == BackfillJob.Status.PENDING
                    || job.status() == BackfillJob.Status.RUNNING)
        .filter(schemaTracker::mayRun)
        .forEach(job -> runnable.put(job.id(), job));
    Map<CapturedTable, RetryState> retries = new HashMap<>();
    for (Iterator<Map.Entry<Integer, TableBackfill>> all = running.entrySet().iterator();
        all.hasNext(); ) {
      Map.Entry<Integer, TableBackfill> entry = all.next();
      CapturedTable current = schemaTracker.get(entry.getValue().captured.table().oid());
      if (!entry.getValue().follow(runnable.get(entry.getKey()), current)) {
        entry.getValue().stop();
        retries.put(entry.getValue().captured, entry.getValue().retries);
        all.remove();
      }
    }
    for (BackfillJob job : runnable.values()) {
      if (!running.containsKey(job.id())) {
        CapturedTable captured = requireNonNull(schemaTracker.get(job.table()));
        schemaTracker.announceBackfill(captured);
        TableBackfill backfill =
            new TableBackfill(job, captured, streamState, recordBuffer, markers);

        backfill.retries = retries.getOrDefault(captured, backfill.retries);
        running.put(job.id(), backfill);
      }
    }
    if (running.isEmpty()) {
      readers.closeIdle();
    }
    schemaTracker
        .holds()
        .release(
            SourceHold.Kind.BACKFILL, table -> streamState.state().jobs().active(table).isEmpty());
    seenRevision = streamState.state().revision();
  }

  /** One marker serves all backfills that are ready for one. */
  private void writeMarkerIfNeeded() {
    long now = System.nanoTime();
    List<TableBackfill> waiting =
        running.values().stream().filter(backfill -> backfill.needsMarker(now)).toList();
    List<TableBackfill> fresh = waiting.stream().filter(TableBackfill::needsWriters).toList();
    if (!fresh.isEmpty()) {
      WritingTransactions writing = WritingTransactions.read(session);
      fresh.forEach(
          backfill -> backfill.awaitWriters(writing.of(backfill.captured.table().members())));
    }
    List<TableBackfill> ready = new ArrayList<>(waiting);
    if (waiting.stream().anyMatch(backfill -> backfill.writers().length > 0)) {
      TransactionSnapshot snapshot = session.snapshot();
      ready.removeIf(backfill -> !snapshot.seesAll(backfill.writers()));
    }
    if (!ready.isEmpty()) {
      long marker = markers.write();
      ready.forEach(backfill -> backfill.mark(marker));
    }
  }

  private void advance(TableBackfill backfill) throws InterruptedException {
    if (rowsPerSecond == 0) {
      backfill.advance(readers, Integer.MAX_VALUE);
    } else {
      long now = System.nanoTime();
      int rows =
          backfill.advance(readers, now - nextChunk < 0 ? 0 : Math.max(1, rowsPerSecond / 4));
      if (rows > 0) {
        nextChunk = now + TimeUnit.SECONDS.toNanos(rows) / rowsPerSecond;
      }
    }
  }

  private void accept(ChunkDelivery delivery) {
    BackfillChunk chunk = delivery.chunk();
    if (chunk.isCancelled()) {
      return;
    }
    if (delivery instanceof ChunkDelivery.Page page) {
      try {
        chunk.backfill.accept(chunk, page.rows(), page.bytes());
      } catch (UnreadableValueException e) {
        fail(chunk, e);
      }
    } else if (delivery instanceof ChunkDelivery.End end && end.failure() != null) {
      fail(chunk, end.failure());
    } else if (chunk.backfill.finish(chunk)) {
      schemaTracker.holds().release(SourceHold.Kind.BACKFILL, table -> table == chunk.job.table());
    }
  }

  private void fail(BackfillChunk chunk, Throwable failure) {
    TableBackfill backfill = chunk.backfill;
    PublishedTable table = backfill.captured.table();
    if (failure instanceof StaleCatalogException
        || failure instanceof ReaderPool.StalledException) {
      backfill.retry(null);
    } else if (failure instanceof LockConflictException) {
      backfill.shrink();
      backfill.retry(failure.getMessage());
      Duration waited = backfill.retries.failingFor();
      if (backfill.job().required() && waited.compareTo(LOCK_GRACE) > 0) {
        new BackfillFailures(session)
            .lock(table, waited)
            .ifPresent(
                lock ->
                    schemaTracker
                        .holds()
                        .delay(table.oid(), table.name(), SourceHold.Kind.BACKFILL, lock));
      }
    } else if (failure instanceof PostgresException e && e.isTransient()) {
      LOG.warn("Will read a chunk of {} again: {}", table.name(), e.getMessage());
      backfill.retry(e.getMessage());
    } else {
      backfill.retries.row = chunk.unreadable;
      holdOrEnd(
          backfill,
          new BackfillFailures(session).explain(backfill.captured, failure, chunk.unreadable));
    }
  }

  /** A table is wrong without its required job, so that one is tried until it works. */
  private void holdOrEnd(TableBackfill backfill, ActionableException problem) {
    BackfillJob job = backfill.job();
    if (job.required()) {
      schemaTracker
          .holds()
          .hold(job.table(), backfill.captured.table().name(), SourceHold.Kind.BACKFILL, problem);
      backfill.retry(problem.getMessage());
    } else {
      LOG.error("Backfill {} failed. {}", job.id(), problem.getMessage());
      backfill.stop();
      streamState.update(
          job.id(), failed -> failed.with(BackfillJob.Status.FAILED, problem.getMessage()));
    }
  }

  @Override
  public void close() {
    readers.close();
  }
}
