package io.walhouse.source.backfill;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.capture.RecordBuffer;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.capture.WalMarkers;
import io.walhouse.source.catalog.WritingTransactions;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.value.Tuple;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One job at work, on the polling thread.
 *
 * <ol>
 *   <li>Wait for the transactions that are writing to the table, which may have begun before it was
 *       published. Write a marker, and let the stream pass it.
 *   <li>Read chunks from the highest key down. A chunk's rows take the stream's position, so every
 *       later change outranks them.
 *   <li>Let the stream pass a second marker, so that every change that a chunk saw has been sent.
 *   <li>Sweep the rows below the marker: had they still existed, they would have been copied.
 * </ol>
 */
final class TableBackfill implements CapturedTable.Watcher {
  private static final Logger LOG = LoggerFactory.getLogger(TableBackfill.class);
  private static final int FIRST_CHUNK_ROWS = 5000;
  private static final long CHUNK_BYTES = 32 << 20;
  private static final long CHUNK_NANOS = 500_000_000;
  private static final int MAX_CHANGED_KEYS = 100_000;
  private static final int MAX_OPEN_CHUNKS = 16;

  final CapturedTable captured;

  private final int id;
  private final int attempt;
  private final PostgresSession session;
  private final StreamState streamState;
  private final RecordBuffer recordBuffer;
  private final WalMarkers markers;
  private final Deque<ChunkReader> chunks = new ArrayDeque<>();
  private final Tuple tuple = new Tuple();
  private int @Nullable [] writers;

  /** The stream must reach this before the next step; 0 until the marker is written. */
  private long gate;

  /** Every row from this key upwards has been sent. The job's own may be a bookmark. */
  private List<String> cursor;

  private long notBefore = System.nanoTime();
  private int failures;
  private int size = FIRST_CHUNK_ROWS;
  private boolean dense;
  private boolean allRead;
  private @Nullable TransactionSnapshot included;
  private long ordinal;
  private long totalRows;

  TableBackfill(
      BackfillJob job,
      CapturedTable captured,
      PostgresSession session,
      StreamState streamState,
      RecordBuffer recordBuffer,
      WalMarkers markers) {
    this.markers = markers;
    cursor = job.progress().cursor();
    this.id = job.id();
    this.attempt = job.attempt();
    this.captured = captured;
    this.session = session;
    this.streamState = streamState;
    this.recordBuffer = recordBuffer;
    captured.watch(this);
  }

  BackfillJob job() {
    return streamState.state().jobs().get(id).orElseThrow();
  }

  /**
   * Whether the job is still in the attempt, and the table in the shape, that this copy began with.
   */
  boolean serves(BackfillJob job, @Nullable CapturedTable current) {
    return job.attempt() == attempt && current == captured;
  }

  boolean needsMarker() {
    return gate == 0 && System.nanoTime() - notBefore >= 0;
  }

  /** The transactions that were writing to the table when this was first asked. */
  int[] writers() {
    if (allRead) {
      return new int[0];
    }
    if (writers == null) {
      writers = WritingTransactions.of(session, captured.table().members());
    }
    return writers;
  }

  void mark(long marker) {
    gate = marker;
    BackfillJob.Progress progress = job().progress();
    if (!allRead && (progress.marker() == 0 || captured.isKeyless())) {
      save(new BackfillJob.Progress(marker, 0, progress.total()));
    }
  }

  /** Starts the next chunk if it is due, and returns its number of rows. */
  int advance(ReaderPool readers, int maxRows) throws InterruptedException {
    ChunkReader last = chunks.peekLast();
    if (gate == 0 || streamState.position() < gate || chunks.size() >= MAX_OPEN_CHUNKS) {
      return 0;
    }
    if (allRead) {
      complete();
      return 0;
    }
    if (!readers.hasRoom()
        || maxRows == 0
        || (last != null && last.lower.getNow(List.of()).isEmpty())) {
      return 0;
    }
    BackfillJob job = job();
    int rows = job.batchSize() > 0 ? job.batchSize() : Math.min(size, maxRows);
    ChunkReader chunk =
        new ChunkReader(
            this,
            job,
            last == null ? cursor : last.lower.join(),
            rows,
            dense && job.batchSize() == 0,
            streamState.at(streamState.position()),
            streamState.unseen());
    chunks.add(chunk);
    readers.start(chunk);
    if (captured.isKeyless()) {
      holdStreamForSnapshot(chunk);
    }
    return rows;
  }

  /**
   * Deltas may be neither lost nor repeated. All that has been streamed is in the snapshot and gets
   * swept; of what follows, the transactions in the snapshot are skipped.
   */
  private void holdStreamForSnapshot(ChunkReader chunk) throws InterruptedException {
    try {
      included = chunk.snapshot.get();
    } catch (ExecutionException e) {
      return; // The chunk's end reports it.
    }
    // WAL records are aligned, so no transaction shares an odd position.
    CommitPosition open = streamState.open();
    long marker = open != null ? open.lsn() + 1 : (streamState.position() - 1) | 1;
    chunk.commit = streamState.at(marker);
    ordinal = 0;
    save(new BackfillJob.Progress(marker, 0, job().progress().total()));
    gate = markers.write();
  }

  void accept(ChunkReader chunk, List<ByteSlice> messages, int bytes) {
    boolean keyless = captured.isKeyless();
    if (chunk.rows == 0) {
      recordBuffer.awaitFlush();
    }
    for (ByteSlice message : messages) {
      @Nullable Object[] row = decode(message);
      if (chunk.changed.isEmpty() || !chunk.changed.contains(captured.keyOf(row))) {
        recordBuffer.add(
            captured,
            new Change(
                captured.shape(), Op.READ, chunk.commit, keyless ? ++ordinal : 0, null, row));
      }
    }
    recordBuffer.count(bytes);
    if (keyless && chunk.rows / 100_000 != ordinal / 100_000) {
      save(new BackfillJob.Progress(job().progress().marker(), ordinal, chunk.estimate));
    }
    chunk.rows += messages.size();
    chunk.bytes += bytes;
  }

  private @Nullable Object[] decode(ByteSlice message) {
    @Nullable Object[] row = new Object[captured.columns().size()];
    tuple.readRow(message, row.length);
    for (int column = 0; column < row.length; column++) {
      row[column] = captured.decode(column, tuple, column);
    }
    return row;
  }

  /** The cursor moves over chunks in order, so everything above it has been sent. */
  void finish(ChunkReader chunk) {
    chunk.done = true;
    chunk.changed.clear();
    failures = 0;
    dense = chunk.wasDense();
    double growth =
        Math.min(
            (double) CHUNK_BYTES / (chunk.bytes + 1),
            (double) CHUNK_NANOS / (System.nanoTime() - chunk.started));
    size = (int) Math.max(1, chunk.rows * Math.min(growth, 4));
    while (!chunks.isEmpty() && chunks.getFirst().done) {
      ChunkReader first = chunks.removeFirst();
      BackfillJob.Progress progress = job().progress();
      allRead = first.lower.join().isEmpty();
      totalRows = first.rows + (first.isFromTheTop() ? 0 : progress.processed());
      long total = first.estimate >= 0 ? first.estimate : progress.total();
      if (allRead) {
        gate = 0;
      } else {
        cursor = first.lower.join();
        List<String> shown = captured.fingerprint().hidesKey() ? List.of() : cursor;
        save(new BackfillJob.Progress(progress.marker(), shown, first.bookmark, totalRows, total));
      }
    }
  }

  private void complete() {
    BackfillJob job = job();
    Op op = job.isWhole() ? Op.SWEEP : Op.END;
    recordBuffer.add(
        captured, Change.control(captured.shape(), op, streamState.at(job.progress().marker()), 0));
    BackfillJob.Progress end =
        new BackfillJob.Progress(
            job.progress().marker(), job.progress().cursor(), null, totalRows, totalRows);
    streamState.update(id, done -> done.with(BackfillJob.Status.COMPLETED, end, null));
    LOG.info("Read all {} rows of {}", totalRows, captured.table().name());
    stop();
  }

  /** Goes back to the cursor, and tries again after a pause that grows. */
  void retry(@Nullable String error) {
    rewind();
    notBefore = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(100L << Math.min(failures++, 7));
    streamState.update(id, job -> job.with(job.status(), error));
  }

  void shrink() {
    size = Math.max(1, size / 2);
  }

  void stop() {
    rewind();
    captured.watch(CapturedTable.Watcher.NONE);
  }

  private void rewind() {
    chunks.forEach(ChunkReader::cancel);
    chunks.clear();
    writers = null;
    gate = 0;
    allRead = false;
    included = null;
  }

  /** A pause that has just been asked for is not undone. */
  private void save(BackfillJob.Progress progress) {
    streamState.update(
        id,
        job ->
            job.attempt() != attempt
                ? job
                : job.with(
                    job.status() == BackfillJob.Status.PENDING
                        ? BackfillJob.Status.RUNNING
                        : job.status(),
                    progress,
                    null));
  }

  @Override
  public boolean includes(int xid) {
    return included != null && included.sees(xid);
  }

  @Override
  public void changed(@Nullable Object[] row) {
    if (chunks.isEmpty() || captured.isKeyless()) {
      return;
    }
    // A key must not keep its whole message alive.
    List<@Nullable Object> key = captured.keyOf(row);
    key.replaceAll(
        value -> value instanceof ByteSlice slice ? ByteSlice.of(slice.toBytes()) : value);
    for (ChunkReader chunk : chunks) {
      if (!chunk.done && chunk.changed.add(key) && chunk.changed.size() > MAX_CHANGED_KEYS) {
        shrink();
        rewind();
        return;
      }
    }
  }

  @Override
  public void truncated() {
    rewind();
  }
}
