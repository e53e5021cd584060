package io.walhouse.source.backfill;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Problem;
import io.walhouse.contract.TableName;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.capture.Captures;
import io.walhouse.source.capture.Ledger;
import io.walhouse.source.capture.Markers;
import io.walhouse.source.capture.Outbox;
import io.walhouse.source.catalog.OutdatedException;
import io.walhouse.source.catalog.YieldException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Snapshot;
import io.walhouse.source.state.Job;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the active jobs, in between the stream's changes. */
public final class Copies implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Copies.class);
  private static final long MARKER_NANOS = 20_000_000;
  private static final int MARKERS_AT_ONCE = 20;

  private final Session session;
  private final Ledger ledger;
  private final Captures captures;
  private final Outbox outbox;
  private final Readers readers;
  private final Markers markers;
  private final int rowsPerSecond;
  private final Map<Integer, Copy> copies = new LinkedHashMap<>();
  private long seenRevision = -1;
  private long nextMarker = System.nanoTime();
  private long nextChunk = System.nanoTime();

  /** {@code rowsPerSecond} is 0 for no limit. */
  public Copies(
      Readers readers,
      Session session,
      Ledger ledger,
      Captures captures,
      Outbox outbox,
      Markers markers,
      int rowsPerSecond) {
    this.session = session;
    this.ledger = ledger;
    this.captures = captures;
    this.outbox = outbox;
    this.readers = readers;
    this.markers = markers;
    this.rowsPerSecond = rowsPerSecond;
  }

  public boolean isActive() {
    return !copies.isEmpty();
  }

  public boolean isReading() {
    return readers.isBusy();
  }

  /** Moves every job on, and fills the outbox with what has been read. Waits for the first page. */
  public void step(int waitMillis) throws InterruptedException {
    followJobs();
    Delivery delivery = readers.take(waitMillis);
    for (; delivery != null; delivery = outbox.isFull() ? null : readers.take(0)) {
      accept(delivery);
    }
    followJobs();
    if (isActive()) {
      mark();
      for (Copy copy : copies.values()) {
        advance(copy);
      }
    }
  }

  private void followJobs() {
    if (ledger.state().revision() == seenRevision) {
      return;
    }
    Map<Integer, Job> runnable = new LinkedHashMap<>();
    ledger.state().jobs().all().stream()
        .filter(job -> job.status() == Job.Status.PENDING || job.status() == Job.Status.RUNNING)
        .filter(captures::mayRun)
        .forEach(job -> runnable.put(job.id(), job));
    for (Iterator<Map.Entry<Integer, Copy>> all = copies.entrySet().iterator(); all.hasNext(); ) {
      Map.Entry<Integer, Copy> copy = all.next();
      Job job = runnable.get(copy.getKey());
      if (job == null || !copy.getValue().serves(job, captures.get(job.table()))) {
        copy.getValue().stop();
        all.remove();
      }
    }
    for (Job job : runnable.values()) {
      if (!copies.containsKey(job.id())) {
        Capture capture = requireNonNull(captures.get(job.table()));
        captures.beginIfFromTheTop(capture);
        copies.put(job.id(), new Copy(job, capture, session, ledger, outbox, markers));
      }
    }
    if (copies.isEmpty()) {
      readers.closeIdle();
    }
    seenRevision = ledger.state().revision();
  }

  private void mark() {
    if (System.nanoTime() - nextMarker < 0) {
      return;
    }
    List<Copy> waiting =
        copies.values().stream().filter(Copy::needsMarker).limit(MARKERS_AT_ONCE).toList();
    if (!waiting.isEmpty()) {
      waiting.forEach(Copy::writers);
      Snapshot snapshot = session.snapshot();
      List<Copy> ready = waiting.stream().filter(copy -> snapshot.seesAll(copy.writers())).toList();
      long marker = ready.isEmpty() ? 0 : markers.write();
      ready.forEach(copy -> copy.mark(marker));
    }
    nextMarker = System.nanoTime() + MARKER_NANOS;
  }

  private void advance(Copy copy) throws InterruptedException {
    if (rowsPerSecond == 0) {
      copy.advance(readers, Integer.MAX_VALUE);
    } else {
      long now = System.nanoTime();
      int rows = copy.advance(readers, now - nextChunk < 0 ? 0 : Math.max(1, rowsPerSecond / 4));
      if (rows > 0) {
        nextChunk = now + TimeUnit.SECONDS.toNanos(rows) / rowsPerSecond;
      }
    }
  }

  private void accept(Delivery delivery) {
    Chunk chunk = delivery.chunk();
    if (chunk.isCancelled()) {
      return;
    }
    if (delivery instanceof Delivery.Page page) {
      chunk.copy.accept(chunk, page.rows(), page.bytes());
    } else if (delivery instanceof Delivery.End end && end.failure() != null) {
      fail(chunk.copy, end.failure());
    } else {
      chunk.copy.finish(chunk);
    }
  }

  private void fail(Copy copy, Throwable failure) {
    TableName table = copy.capture.table().name();
    if (failure instanceof OutdatedException || failure instanceof Readers.StalledException) {
      copy.retry(null);
    } else if (failure instanceof YieldException) {
      copy.shrink();
      copy.retry(failure.getMessage());
    } else if (failure instanceof PostgresException e && e.isPassing()) {
      LOG.warn("Will read a chunk of {} again: {}", table, e.getMessage());
      copy.retry(e.getMessage());
    } else {
      Problem problem =
          failure instanceof PostgresException e
              ? e.toProblem("copying " + table)
              : failure instanceof Problem known
                  ? known
                  : new Problem(
                      "Copying " + table + " failed: " + failure + ".",
                      "If memory ran out, raise -Xmx.",
                      failure);
      if (copy.job().required()) {
        throw problem;
      }
      LOG.error("Backfill {} failed. {}", copy.job().id(), problem.getMessage());
      copy.stop();
      ledger.update(copy.job().id(), job -> job.with(Job.Status.FAILED, problem.getMessage()));
    }
  }

  @Override
  public void close() {
    readers.close();
  }
}
