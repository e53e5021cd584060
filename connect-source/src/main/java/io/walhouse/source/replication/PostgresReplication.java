package io.walhouse.source.replication;

import io.walhouse.source.backfill.BackfillScheduler;
import io.walhouse.source.backfill.CursorRedaction;
import io.walhouse.source.backfill.ReaderPool;
import io.walhouse.source.capture.PostgresWalMarkers;
import io.walhouse.source.capture.RecordBuffer;
import io.walhouse.source.capture.SchemaTracker;
import io.walhouse.source.capture.StreamState;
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
  private static final int CATALOG_ROUND_TRIPS = 20;
  private static final int IDLE_MILLIS = 50;
  private static final int GATHER_MILLIS = 20;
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

  private long nextRefresh = System.nanoTime();
  private boolean backfillsFirst;

  /**
   * Takes the session over, and the stream unless it throws. See {@link SlotAcquisition#start} for
   * {@code latest} and {@code exact}.
   */
  static PostgresReplication open(
      ReplicationSettings settings,
      PostgresSession session,
      WalStream.Connecting connecting,
      Supplier<@Nullable SourceOffset> latest,
      boolean exact,
      Set<Integer> withheld) {
    PostgresReplication replication = null;
    try {
      PostgresPrerequisites server = PostgresPrerequisites.ofServer(session, settings.slot());
      if (server.isOfStandby() && latest.get() != null) {
        throw new ServerNotReadyException("Postgres is a standby; waiting for it to be promoted");
      }
      server.enforce();
      WalStream stream = connecting.get();
      SourceOffset start = new SlotAcquisition(settings, session, stream).start(latest, exact);
      replication = new PostgresReplication(settings, session, stream, start);
      replication.streamState.withhold(withheld);
      replication.refreshIfDue();
      new CursorRedaction(replication.streamState, replication.schemaTracker, replication.reader)
          .apply();
      return replication;
    } catch (RuntimeException e) {
      session.abort();
      if (replication != null) {
        replication.close();
      }
      throw e;
    }
  }

  private PostgresReplication(
      ReplicationSettings settings, PostgresSession session, WalStream stream, SourceOffset start) {
    this.settings = settings;
    this.session = session;
    this.stream = stream;
    streamState = new StreamState(start);
    pgoutput = new PgoutputParser(Transcoder.of(session, settings.rules().publication()));
    PostgresWalMarkers markers =
        new PostgresWalMarkers(
            session, streamState, new SynchronizedStandbys(session, settings.slot()));
    canceller = new BlockingReadCanceller(settings.sessions());
    reader = new TableReader(settings.sessions(), canceller);
    recordBuffer =
        new RecordBuffer(
            reader,
            session.roundTrip(),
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
      if (message == null && recordBuffer.isGathering()) {
        stream.await(GATHER_MILLIS);
        message = stream.next();
      }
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
    synchronized (this) {
      stream.close();
      stream = renewed;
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
   * hundredth of the server's time, and a twentieth of this thread's.
   */
  private void refreshIfDue() {
    long start = System.nanoTime();
    if (start - nextRefresh >= 0) {
      loop.refresh();
      long pause =
          CATALOG_SHARE * schemaTracker.pollNanos()
              + CATALOG_ROUND_TRIPS * session.roundTrip().toNanos();
      nextRefresh = start + Math.max(CATALOG_NANOS, pause);
    }
  }

  StreamState streamState() {
    return streamState;
  }

  RecordBuffer recordBuffer() {
    return recordBuffer;
  }

  int senderPid() {
    return stream.pid();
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
