package io.walhouse.source.replication;

import io.walhouse.source.backfill.BackfillScheduler;
import io.walhouse.source.backfill.CursorRedaction;
import io.walhouse.source.backfill.ReaderPool;
import io.walhouse.source.capture.PostgresWalMarkers;
import io.walhouse.source.capture.RecordBuffer;
import io.walhouse.source.capture.SchemaTracker;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.capture.WalMarkers;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.ServerNotReadyException;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.PgoutputParser;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.source.wal.SynchronizedStandbys;
import io.walhouse.source.wal.Transcoder;
import io.walhouse.source.wal.WalStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * One connected run: the stream, the catalog and the backfills take turns on the polling thread.
 * After any failure it is thrown away, and the next one starts from its last offset.
 */
final class PostgresReplication implements AutoCloseable {
  private static final long CATALOG_NANOS = 1_000_000_000;
  private static final int CATALOG_SHARE = 100;
  private static final int IDLE_MILLIS = 50;
  private static final int BACKFILL_WAIT_MILLIS = 2;

  private final PostgresSession session;
  private final ReplicationSettings settings;
  private final BlockingReadCanceller canceller;
  private final TableReader reader;
  private final WalSenderRestart senderRestart;
  private final StreamState streamState;
  private final SchemaTracker schemaTracker;
  private final RecordBuffer recordBuffer;
  private final BackfillScheduler backfills;
  private final RowLoop loop;
  private final PgoutputParser pgoutput;
  private volatile WalStream stream;
  private volatile int senderPid;
  private long nextRefresh = System.nanoTime();
  private boolean backfillsFirst;

  /**
   * Takes the session over. See {@link SlotAcquisition#start} for {@code latest} and {@code exact}.
   */
  static PostgresReplication open(
      ReplicationSettings settings,
      PostgresSession session,
      Supplier<@Nullable SourceOffset> latest,
      boolean exact,
      Set<Integer> withheld) {
    WalStream stream = null;
    PostgresReplication replication = null;
    try {
      if (PostgresPrerequisites.isStandby(session) && latest.get() != null) {
        throw new ServerNotReadyException("Postgres is a standby; waiting for it to be promoted");
      }
      PostgresPrerequisites.ofServer(session, settings.slot()).enforce();
      stream = WalStream.connect(settings.sessions());
      int pid = stream.pid();
      SourceOffset start = new SlotAcquisition(settings, session, stream).start(latest, exact);
      replication = new PostgresReplication(settings, session, stream, pid, start);
      replication.streamState.withhold(withheld);
      replication.loop.refresh();
      new CursorRedaction(replication.streamState, replication.schemaTracker, replication.reader)
          .apply();
      return replication;
    } catch (RuntimeException e) {
      session.abort();
      if (replication != null) {
        replication.close();
      } else if (stream != null) {
        stream.close();
      }
      throw e;
    }
  }

  private PostgresReplication(
      ReplicationSettings settings,
      PostgresSession session,
      WalStream stream,
      int senderPid,
      SourceOffset start) {
    this.settings = settings;
    this.session = session;
    this.stream = stream;
    this.senderPid = senderPid;
    streamState = new StreamState(start);
    pgoutput = new PgoutputParser(Transcoder.of(session, settings.rules().publication()));
    WalMarkers markers =
        new PostgresWalMarkers(
            session, streamState, new SynchronizedStandbys(session, settings.slot()));
    canceller = new BlockingReadCanceller(settings.sessions());
    reader = new TableReader(settings.sessions(), canceller);
    recordBuffer =
        new RecordBuffer(
            reader,
            markers,
            streamState,
            start,
            settings.partition(),
            settings.batchSize(),
            settings.tombstones());
    schemaTracker =
        new SchemaTracker(
            session,
            settings.rules(),
            streamState,
            recordBuffer,
            markers,
            settings.backfillNewTables());
    ReaderPool readers = new ReaderPool(settings.sessions(), canceller, settings.backfillThreads());
    backfills =
        new BackfillScheduler(
            readers,
            session,
            streamState,
            schemaTracker,
            recordBuffer,
            markers,
            settings.backfillRowsPerSecond());
    senderRestart = new WalSenderRestart(session, streamState, markers);
    loop = new RowLoop(session, streamState, schemaTracker, recordBuffer);
  }

  /** The next records. Empty if nothing has happened for a few milliseconds. */
  List<SourceRecord> poll() throws InterruptedException {
    if (!recordBuffer.isFull()) {
      refreshIfDue();
      if (senderRestart.isDue()) {
        renewStream();
        senderRestart.done();
      }
      fill();
    }
    if (recordBuffer.isEmpty()) {
      if (backfills.isReading()) {
        backfills.step(BACKFILL_WAIT_MILLIS);
      } else {
        stream.await(backfills.isActive() ? BACKFILL_WAIT_MILLIS : IDLE_MILLIS);
      }
      fill();
    }
    return recordBuffer.release(schemaTracker::requireBackfill);
  }

  /** The stream and the backfills take turns to go first, so that neither starves the other. */
  private void fill() throws InterruptedException {
    backfillsFirst = !backfillsFirst;
    if (backfillsFirst && !recordBuffer.isFull()) {
      backfills.step(0);
    }
    while (!recordBuffer.isFull()) {
      ByteBuffer message = stream.next();
      if (message == null) {
        if (streamState.openTransaction() == null) {
          streamState.reach(stream.received());
        }
        backfills.step(0);
        return;
      }
      recordBuffer.countBytes(message.remaining());
      pgoutput.parse(message, loop);
    }
  }

  private void renewStream() {
    WalStream renewed = WalStream.connect(settings.sessions());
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
      ReplicationSlot.awaitIdle(session, settings.slot());
      renewed.start(settings.slot(), settings.rules().publication(), streamState.position(), false);
    }
    // This also proves that the server is still the one that was checked.
    if (ReplicationSlot.read(session, settings.slot()).orElseThrow().confirmed()
        > streamState.position()) {
      throw new ServerNotReadyException(
          "Slot " + settings.slot() + " has just been used by another process");
    }
  }

  /**
   * DDL leaves no trace in the stream of an idle table. Polling the catalog may take up to a
   * hundredth of the time.
   */
  private void refreshIfDue() {
    long start = System.nanoTime();
    if (start - nextRefresh >= 0) {
      loop.refresh();
      nextRefresh = start + Math.max(CATALOG_NANOS, CATALOG_SHARE * schemaTracker.pollNanos());
    }
  }

  StreamState streamState() {
    return streamState;
  }

  RecordBuffer recordBuffer() {
    return recordBuffer;
  }

  int senderPid() {
    return senderPid;
  }

  /** Safe from any thread. */
  synchronized void sendStatus(long stored) {
    stream.report(stored);
  }

  /** Safe from any thread: a poll that is under way fails. */
  @Override
  public void close() {
    stream.close();
    session.abort();
    reader.close();
    backfills.close();
    canceller.close();
  }
}
