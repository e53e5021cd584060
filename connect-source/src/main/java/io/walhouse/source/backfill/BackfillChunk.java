package io.walhouse.source.backfill;

import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.ChunkSizer;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.state.BackfillJob;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One key range of a table, from its start until all its rows are sent. A table without a key is a
 * single chunk. The polling thread owns it; its {@link ChunkReader} writes only the futures and the
 * volatile fields.
 */
final class BackfillChunk {
  private static final int MAX_CHANGED_KEYS = 100_000;
  private static final Set<DataType> INTEGERS =
      Set.of(DataType.of(ValueKind.INT32), DataType.of(ValueKind.INT64));

  final TableBackfill backfill;
  final BackfillJob job;

  /** How many rows to read. */
  final int size;

  /** Whether the key is an integer, and the previous chunk had few unused keys. */
  final boolean dense;

  /** Streamed transactions that must be visible before the read begins. */
  final int[] unseen;

  /** The lowest key, which is included. Empty if the chunk reaches the bottom of the table. */
  final CompletableFuture<List<String>> lower = new CompletableFuture<>();

  /** The snapshot in which a keyless table is read. */
  final CompletableFuture<TransactionSnapshot> snapshot = new CompletableFuture<>();

  /** The table as it was when the chunk began. */
  final CapturedTable captured;

  /** Every transaction before this position is visible to the read. */
  CommitPosition commit;

  long rows;
  boolean done;

  /** The key above the chunk, which is excluded. Empty if it starts at the top of the table. */
  volatile List<String> upper;

  /** The number of rows of the whole job, or -1. Only the first chunk estimates it. */
  volatile long estimate = -1;

  /** How long the rows took, once they are all read. */
  volatile ChunkSizer.@Nullable Stopwatch timing;

  /** A {@link CtidCursor} for the lower bound, where the key is hidden. */
  volatile @Nullable String bookmark;

  /** The row to try before the chunk is read. After a failure, the row that caused it. */
  volatile @Nullable UnreadableRow unreadable;

  private final Set<List<@Nullable Object>> changedKeys = new HashSet<>();
  private volatile boolean cancelled;
  private @Nullable TableReader reader;

  /** Where chunks are read. */
  interface Executor {
    boolean hasRoom();

    void start(BackfillChunk chunk);
  }

  BackfillChunk(
      TableBackfill backfill,
      BackfillJob job,
      List<String> upper,
      int size,
      boolean dense,
      CommitPosition commit,
      int[] unseen) {
    this.backfill = backfill;
    captured = backfill.captured;
    this.job = job;
    this.upper = upper;
    this.size = size;
    this.dense = dense;
    this.commit = commit;
    this.unseen = unseen;
  }

  /** Notes a key that the stream has changed. Returns false if there are too many to remember. */
  boolean noteChange(List<@Nullable Object> key) {
    return done || !changedKeys.add(key) || changedKeys.size() <= MAX_CHANGED_KEYS;
  }

  /** Whether the stream has sent this row since the chunk began, so that this one may be stale. */
  boolean isSuperseded(@Nullable Object[] row) {
    return !changedKeys.isEmpty() && changedKeys.contains(captured.keyOf(row));
  }

  void markDone() {
    done = true;
    changedKeys.clear();
  }

  /** Whether its rows took up most of a range of integer keys. Valid once it is done. */
  boolean wasDense() {
    List<Attribute> key = captured.keyColumns();
    List<String> bottom = lower.join();
    return key.size() == 1
        && INTEGERS.contains(key.get(0).type().type())
        && !upper.isEmpty()
        && !bottom.isEmpty()
        && Double.parseDouble(upper.get(0)) - Double.parseDouble(bottom.get(0)) <= 2.0 * rows;
  }

  boolean isCancelled() {
    return cancelled;
  }

  /** Also ends the query that is reading the chunk. */
  synchronized void cancel() {
    cancelled = true;
    if (reader != null) {
      reader.close();
    }
  }

  /** Sets the reader that a cancellation closes. Throws if the chunk is cancelled already. */
  synchronized void readBy(@Nullable TableReader newReader) {
    if (cancelled) {
      throw new CancellationException();
    }
    reader = newReader;
  }
}
