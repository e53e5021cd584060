package io.walhouse.source.pipeline;

import io.walhouse.source.backfill.Copies;
import io.walhouse.source.capture.Captures;
import io.walhouse.source.capture.Ledger;
import io.walhouse.source.capture.Outbox;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.wal.Pgoutput;
import io.walhouse.source.wal.WalStream;
import java.nio.ByteBuffer;
import java.time.Duration;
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
  private static final Duration SILENCE = Duration.ofMinutes(2);
  private static final long CATALOG_NANOS = 1_000_000_000;
  private static final int CATALOG_SHARE = 100;
  private static final int IDLE_MILLIS = 50;
  private static final int COPYING_MILLIS = 2;

  private final Session session;
  private final WalStream stream;
  private final int senderPid;
  private final Ledger ledger;
  private final Captures captures;
  private final Outbox outbox;
  private final Copies copies;
  private final RowLoop loop;
  private final Pgoutput pgoutput = new Pgoutput();
  private long nextRefresh = System.nanoTime();
  private boolean copiesFirst;

  static Pipeline open(Setup setup, Supplier<@Nullable Checkpoint> latest, Set<Integer> withheld) {
    Session session = setup.server().open(SILENCE);
    WalStream stream = null;
    try {
      if (Prerequisites.isStandby(session) && latest.get() != null) {
        throw new Attachment.NotYetException(
            "Postgres is a standby; waiting for it to be promoted");
      }
      Prerequisites.ofServer(session, setup.slot()).enforce();
      stream = WalStream.connect(setup.server());
      return new Pipeline(setup, session, stream, latest, withheld);
    } catch (RuntimeException e) {
      session.abort();
      if (stream != null) {
        stream.close();
      }
      throw e;
    }
  }

  private Pipeline(
      Setup setup,
      Session session,
      WalStream stream,
      Supplier<@Nullable Checkpoint> latest,
      Set<Integer> withheld) {
    this.session = session;
    this.stream = stream;
    senderPid = stream.pid();
    Checkpoint start = new Attachment(setup, session, stream).start(latest);
    ledger = new Ledger(start);
    ledger.withhold(withheld);
    outbox =
        new Outbox(
            setup.server(),
            ledger,
            start,
            setup.partition(),
            setup.batchSize(),
            setup.tombstones());
    captures = new Captures(session, setup.rules(), ledger, outbox, setup.copyNewTables());
    copies =
        new Copies(
            setup.server(),
            session,
            ledger,
            captures,
            outbox,
            setup.copyThreads(),
            setup.copyRowsPerSecond());
    loop = new RowLoop(session, ledger, captures, outbox);
    loop.refresh();
  }

  /** The next records. Empty if nothing has happened for a few milliseconds. */
  List<SourceRecord> poll() throws InterruptedException {
    if (!outbox.isFull()) {
      refreshIfDue();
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
  void report(long stored) {
    stream.report(stored);
  }

  /** Safe from any thread: a poll that is under way fails. */
  @Override
  public void close() {
    stream.close();
    session.abort();
    outbox.close();
    copies.close();
  }
}
