package io.walhouse.source.backfill;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.capture.RecordBuffer;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.capture.WalMarkers;
import io.walhouse.source.catalog.ChunkSizer;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.value.Tuple;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state machine of one running job. It runs on the polling thread, and runs no query itself.
 */
final class TableBackfill implements CapturedTable.Watcher {
  private static final Logger LOG = LoggerFactory.getLogger(TableBackfill.class);

  private static final int MAX_OPEN_CHUNKS = 16;

  private enum Phase {
    /**
     * Waits for the table's writers, which may have begun before it was published, then a marker.
     */
    NEEDS_START_MARKER,
    /**
     * Once the stream has passed the marker, reads chunks from the highest key down. Their rows
     * take the stream's position, so every later change outranks them.
     */
    READING,
    /** Waits for a second marker, which comes after every change that a chunk saw. */
    NEEDS_END_MARKER,
    /**
     * Once the stream has passed that, sweeps the stale rows: those older than the first marker.
     */
    FINISHING
  }

  CapturedTable captured;
  RetryState retries = new RetryState();
  private final int id;
  private final int attempt;
  private final StreamState streamState;
  private final RecordBuffer recordBuffer;
  private final WalMarkers markers;
  private final Deque<BackfillChunk> chunks = new ArrayDeque<>();

  private final ChunkSizer sizer = new ChunkSizer();
  private Phase phase = Phase.NEEDS_START_MARKER;
  private int @Nullable [] writers;

  /** The last marker, which the stream must reach before the phase does its work. */
  private long awaitedLsn;

  /** Every row from this key upwards has been sent. The job does not store a key that is hidden. */
  private List<String> cursor;

  private boolean dense;

  private @Nullable TransactionSnapshot included;
  private long ordinal;
  private long totalRows;

  TableBackfill(
      BackfillJob job,
      CapturedTable captured,
      StreamState streamState,
      RecordBuffer recordBuffer,
      WalMarkers markers) {
    this.markers = markers;
    cursor = job.progress().cursor();
    this.id = job.id();
    this.attempt = job.attempt();
    this.captured = captured;
    this.streamState = streamState;
    this.recordBuffer = recordBuffer;
    captured.watch(this);
  }

  BackfillJob job() {
    return streamState.state().jobs().get(id).orElseThrow();
  }

  /**
   * Goes on with the job and the table as they are now. Returns false if it cannot, because the job
   * has started over, or the table has changed by more than new partitions.
   */
  boolean follow(@Nullable BackfillJob job, @Nullable CapturedTable current) {
    if (current == null || !equals(current.watcher())) {
      return false;
    }
    captured = current;
    return job != null && job.attempt() == attempt;
  }

  boolean needsMarker(long nowNanos) {
    return (phase == Phase.NEEDS_START_MARKER || phase == Phase.NEEDS_END_MARKER)
        && retries.isDue(nowNanos);
  }

  boolean needsWriters() {
    return phase == Phase.NEEDS_START_MARKER && writers == null;
  }

  /** Sets the transactions that are writing to the table now. */
  void awaitWriters(int[] xids) {
    writers = xids;
  }

  /** The transactions that must end before the next marker. */
  int[] writers() {
    return phase == Phase.NEEDS_START_MARKER ? requireNonNull(writers) : new int[0];
  }

  void mark(long marker) {
    awaitedLsn = marker;
    phase = phase == Phase.NEEDS_END_MARKER ? Phase.FINISHING : Phase.READING;
    BackfillJob.Progress progress = job().progress();
    if (phase == Phase.READING && (progress.marker() == 0 || captured.isKeyless())) {
      save(new BackfillJob.Progress(marker, 0, progress.total()));
    }
  }

  /** Starts the next chunk if it is due, and returns its number of rows. */
  int advance(BackfillChunk.Executor readers, int maxRows) throws InterruptedException {
    BackfillChunk last = chunks.peekLast();
    if (streamState.position() < awaitedLsn || chunks.size() >= MAX_OPEN_CHUNKS) {
      return 0;
    }
    if (phase == Phase.FINISHING) {
      complete();
      return 0;
    }
    if (phase != Phase.READING
        || !readers.hasRoom()
        || maxRows == 0
        || (last != null && last.lower.getNow(List.of()).isEmpty())) {
      return 0;
    }
    BackfillJob job = job();
    int rows = job.batchSize() > 0 ? job.batchSize() : Math.min(sizer.rows(), maxRows);
    BackfillChunk chunk =
        new BackfillChunk(
            this,
            job,
            last == null ? cursor : last.lower.join(),
            rows,
            dense && job.batchSize() == 0,
            streamState.at(streamState.position()),
            streamState.unseenXids());
    chunk.unreadable = retries.row;
    chunks.add(chunk);
    readers.start(chunk);
    if (captured.isKeyless()) {
      holdStreamForSnapshot(chunk);
    }
    return rows;
  }

  /**
   * Without a key, a change must be neither lost nor applied twice. Everything streamed so far is
   * in the snapshot and gets swept. Of what follows, the transactions in the snapshot are skipped.
   */
  private void holdStreamForSnapshot(BackfillChunk chunk) throws InterruptedException {
    try {
      included = chunk.snapshot.get();
    } catch (ExecutionException e) {
      return; // The chunk's end reports it.
    }
    // WAL records are aligned, so no transaction shares an odd position.
    CommitPosition open = streamState.openTransaction();
    long marker = open != null ? open.lsn() + 1 : (streamState.position() - 1) | 1;
    chunk.commit = streamState.at(marker);
    ordinal = 0;
    save(new BackfillJob.Progress(marker, 0, job().progress().total()));
    awaitedLsn = markers.write();
  }

  void accept(BackfillChunk chunk, List<ByteSlice> messages, int bytes) {
    boolean keyless = captured.isKeyless();
    if (chunk.rows == 0) {
      recordBuffer.requireFlush();
    }
    Tuple tuple = new Tuple();
    for (ByteSlice message : messages) {
      @Nullable Object[] row = decode(tuple, message);
      if (!chunk.isSuperseded(row)) {
        recordBuffer.add(
            captured,
            new Change(
                captured.shape(), Op.READ, chunk.commit, keyless ? ++ordinal : 0, null, row));
      }
    }
    recordBuffer.countBytes(bytes);
    if (keyless && chunk.rows / 100_000 != ordinal / 100_000) {
      save(new BackfillJob.Progress(job().progress().marker(), ordinal, chunk.estimate));
    }
    chunk.rows += messages.size();
  }

  private @Nullable Object[] decode(Tuple tuple, ByteSlice message) {
    @Nullable Object[] row = new Object[captured.columns().size()];
    tuple.readRow(message, row.length);
    for (int column = 0; column < row.length; column++) {
      row[column] = captured.decode(column, tuple, column);
    }
    return row;
  }

  /**
   * The cursor moves over chunks in order, so everything above it has been sent. Returns whether it
   * moved.
   */
  boolean finish(BackfillChunk chunk) {
    chunk.markDone();
    boolean moves = chunks.peekFirst() == chunk;
    if (moves) {
      retries.reset();
    }
    dense = chunk.wasDense();
    Optional.ofNullable(chunk.timing).ifPresent(sizer::adapt);
    while (!chunks.isEmpty() && chunks.getFirst().done) {
      BackfillChunk first = chunks.removeFirst();
      BackfillJob.Progress progress = job().progress();

      totalRows = first.rows + (first.upper.isEmpty() ? 0 : progress.processed());
      long total = first.estimate >= 0 ? first.estimate : progress.total();
      if (first.lower.join().isEmpty()) {
        phase = Phase.NEEDS_END_MARKER;
      } else {
        cursor = first.lower.join();
        List<String> shown = captured.fingerprint().hidesKey() ? List.of() : cursor;
        save(new BackfillJob.Progress(progress.marker(), shown, first.bookmark, totalRows, total));
      }
    }
    return moves;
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
    if (!job.nextParts().isEmpty()) {
      ReplicationState state = streamState.state();
      streamState.set(
          state.with(state.jobs().require(job.table(), captured.fingerprint(), job.nextParts())));
    }
    stop();
  }

  /** Goes back to the cursor, and tries again after a pause that grows. */
  void retry(@Nullable String error) {
    rewind();
    retries.fail();
    streamState.update(id, job -> job.with(job.status(), error));
  }

  void shrink() {
    sizer.halve();
  }

  void stop() {
    rewind();
    captured.watch(CapturedTable.Watcher.NONE);
  }

  private void rewind() {
    chunks.forEach(BackfillChunk::cancel);
    chunks.clear();
    writers = null;
    phase = Phase.NEEDS_START_MARKER;
    included = null;
  }

  /** Stores the progress. A job that has just been paused stays paused. */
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
    for (BackfillChunk chunk : chunks) {
      if (!chunk.noteChange(key)) {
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
