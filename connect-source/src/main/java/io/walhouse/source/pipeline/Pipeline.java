package io.walhouse.source.pipeline;

import io.walhouse.source.backfill.Concealment;
import io.walhouse.source.backfill.Copies;
import io.walhouse.source.backfill.Readers;
import io.walhouse.source.capture.Captures;
import io.walhouse.source.capture.Ledger;
import io.walhouse.source.capture.Markers;
import io.walhouse.source.capture.Outbox;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.Lookout;
import io.walhouse.source.postgres.NotYetException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.wal.Pgoutput;
import io.walhouse.source.wal.Slot;
import io.walhouse.source.wal.Standbys;
import io.walhouse.source.wal.WalStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * One connected run: the stream, the catalog and the copies, taking turns on the polling thread.
 * After any failure it is thrown away, and the next one starts from its last checkpoint.
 */
final class Pipeline implements AutoCloseable {
  private static final long CATALOG_NANOS = 1_000_000_000;
  private static final int CATALOG_SHARE = 100;
  private static final int IDLE_MILLIS = 50;
  private static final int COPYING_MILLIS = 2;

  private final Session session;
  private final Setup setup;
  private final Lookout lookout;
  private final TableReader reader;
  private final Renewal renewal;
  private final Ledger ledger;
  private final Captures captures;
  private final Outbox outbox;
  private final Copies copies;
  private final RowLoop loop;
  private final Pgoutput pgoutput = new Pgoutput();
  private volatile WalStream stream;
  private volatile int senderPid;
  private long nextRefresh = System.nanoTime();
  private boolean copiesFirst;

  /** Takes the session over. See {@link Attachment#start} for {@code latest} and {@code exact}. */
  static Pipeline open(
      Setup setup,
      Session session,
      Supplier<@Nullable Checkpoint> latest,
      boolean exact,
      Set<Integer> withheld) {
    WalStream stream = null;
    Pipeline pipeline = null;
    try {
      if (Prerequisites.isStandby(session) && latest.get() != null) {
        throw new NotYetException("Postgres is a standby; waiting for it to be promoted");
      }
      Prerequisites.ofServer(session, setup.slot()).enforce();
      stream = WalStream.connect(setup.server());
      int pid = stream.pid();
      Checkpoint start = new Attachment(setup, session, stream).start(latest, exact);
      pipeline = new Pipeline(setup, session, stream, pid, start);
      pipeline.ledger.withhold(withheld);
      pipeline.loop.refresh();
      new Concealment(pipeline.ledger, pipeline.captures, pipeline.reader).apply();
      return pipeline;
    } catch (RuntimeException e) {
      session.abort();
      if (pipeline != null) {
        pipeline.close();
      } else if (stream != null) {
        stream.close();
      }
      throw e;
    }
  }

  private Pipeline(
      Setup setup, Session session, WalStream stream, int senderPid, Checkpoint start) {
    this.setup = setup;
    this.session = session;
    this.stream = stream;
    this.senderPid = senderPid;
    ledger = new Ledger(start);
    Markers markers = new Markers(session, ledger, new Standbys(session, setup.slot()));
    lookout = new Lookout(setup.server());
    reader = new TableReader(setup.server(), lookout);
    outbox =
        new Outbox(
            reader,
            markers,
            ledger,
            start,
            setup.partition(),
            setup.batchSize(),
            setup.tombstones());
    captures = new Captures(session, setup.rules(), ledger, outbox, markers, setup.copyNewTables());
    Readers readers = new Readers(setup.server(), lookout, setup.copyThreads());
    copies =
        new Copies(readers, session, ledger, captures, outbox, markers, setup.copyRowsPerSecond());
    renewal = new Renewal(session, ledger, markers);
    loop = new RowLoop(session, ledger, captures, outbox);
  }

  /** The next records. Empty if nothing has happened for a few milliseconds. */
  List<SourceRecord> poll() throws InterruptedException {
    if (!outbox.isFull()) {
      refreshIfDue();
      if (renewal.isDue()) {
        renewStream();
        renewal.done();
      }
      fill();
    }
    if (outbox.isEmpty()) {
      if (copies.isReading()) {
        copies.step(COPYING_MILLIS);
      } else {
        stream.await(copies.isActive() ? COPYING_MILLIS : IDLE_MILLIS);
      }
      fill();
    }
    return outbox.release(
        capture ->
            captures.requireCopy(
                capture, ledger.position(), "some of its rows cannot be read again by their key"));
  }

  /** Neither a backlog nor a copy may starve the other. */
  private void fill() throws InterruptedException {
    copiesFirst = !copiesFirst;
    if (copiesFirst && !outbox.isFull()) {
      copies.step(0);
    }
    while (!outbox.isFull()) {
      ByteBuffer message = stream.next();
      if (message == null) {
        if (ledger.open() == null) {
          ledger.reach(stream.received());
        }
        copies.step(0);
        return;
      }
      outbox.count(message.remaining());
      pgoutput.parse(message, loop);
    }
  }

  private void renewStream() {
    WalStream renewed = WalStream.connect(setup.server());
    int pid;
    try {
      pid = renewed.pid();
    } catch (RuntimeException e) {
      renewed.close();
      throw e;
    }
    synchronized (this) {
      stream.close();
      stream = renewed;
      senderPid = pid;
      Slot.awaitIdle(session, setup.slot());
      renewed.start(setup.slot(), setup.rules().publication(), ledger.position(), false);
    }
    // This also proves that the server is still the one that was checked.
    if (Slot.read(session, setup.slot()).orElseThrow().confirmed() > ledger.position()) {
      throw new NotYetException("Slot " + setup.slot() + " has just been used by another process");
    }
  }

  /** DDL leaves no trace in the stream of an idle table. Looking takes a hundredth of the time. */
  private void refreshIfDue() {
    long start = System.nanoTime();
    if (start - nextRefresh >= 0) {
      loop.refresh();
      nextRefresh = start + Math.max(CATALOG_NANOS, CATALOG_SHARE * captures.lookNanos());
    }
  }

  Ledger ledger() {
    return ledger;
  }

  Outbox outbox() {
    return outbox;
  }

  int senderPid() {
    return senderPid;
  }

  /** Safe from any thread. */
  synchronized void report(long stored) {
    stream.report(stored);
  }

  /** Safe from any thread: a poll that is under way fails. */
  @Override
  public void close() {
    stream.close();
    session.abort();
    reader.close();
    copies.close();
    lookout.close();
  }
}
