package io.walhouse.source.catalog;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.LazySession;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowStream;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.source.postgres.TransactionSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/**
 * The one way to read the application's tables. It always yields: it gives up on a lock well before
 * Postgres would look for a deadlock, and its {@link BlockingReadCanceller} ends a read that
 * someone waits for. One thread reads; any may {@link #close}.
 */
public final class TableReader implements AutoCloseable {
  private static final Duration READ_TIMEOUT = Duration.ofMinutes(10);
  private static final Polling LOCK_RETRIES = Polling.every(Duration.ofMillis(200));

  /** How long a snapshot, which holds back VACUUM, is kept for a table that stays locked. */
  private static final Duration MAX_LOCK_WAIT = Duration.ofMinutes(5);

  /** The same rows come in the same order each time. */
  private static final String IN_ORDER =
      """
      SET LOCAL synchronize_seqscans = off; SET LOCAL enable_seqscan = on; SET LOCAL enable_indexscan = off;
      SET LOCAL enable_indexonlyscan = off; SET LOCAL enable_bitmapscan = off
      """;

  private final BlockingReadCanceller canceller;
  private final LazySession session;

  /** Holds the exported snapshot of a {@link #scan}. */
  private final LazySession snapshotHolder;

  private volatile boolean closed;
  private int pid;

  public TableReader(SessionFactory sessions, BlockingReadCanceller canceller) {
    session = new LazySession(() -> sessions.open(READ_TIMEOUT));
    snapshotHolder = new LazySession(() -> sessions.open(READ_TIMEOUT));
    this.canceller = canceller;
  }

  /** For queries that read no table. */
  public PostgresSession session() {
    boolean fresh = !session.isConnected();
    PostgresSession open = session.get();
    if (fresh) {
      requireOpen();
      // Reads are too short to gain by workers or compilation.
      pid =
          Integer.parseInt(
              open.text(
                  "SET max_parallel_workers_per_gather = 0; "
                      + (open.version() >= 11 ? "SET jit = off; " : "")
                      + PostgresSql.yieldLocks(false)
                      + "; SELECT pg_backend_pid()"));
    }
    return open;
  }

  /**
   * Works on the table in one transaction. Throws a {@link LockConflictException} if it gave way.
   */
  public <T> T read(PublishedTable table, Function<PostgresSession, T> work) {
    return read(table, "BEGIN READ ONLY", work);
  }

  /** Runs a query that reads no table. */
  public <T> T evaluate(Function<PostgresSession, T> work) {
    try {
      return work.apply(session());
    } catch (RuntimeException e) {
      disconnect();
      throw e;
    }
  }

  /** Like {@link #read}, but waits for as long as the table is locked. */
  public <T> T readWhenUnlocked(PublishedTable table, Function<PostgresSession, T> work) {
    return retryWhileLocked(() -> read(table, work), () -> true);
  }

  /** Repeats a read after each lock conflict, as long as {@code keepWaiting} allows. */
  private static <T> T retryWhileLocked(Supplier<T> read, BooleanSupplier keepWaiting) {
    try {
      return LOCK_RETRIES
          .<T>untilPresent(
              () -> {
                try {
                  return Optional.of(read.get());
                } catch (LockConflictException e) {
                  if (keepWaiting.getAsBoolean()) {
                    return Optional.empty();
                  }
                  throw e;
                }
              })
          .orElseThrow();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }

  private <T> T read(PublishedTable table, String begin, Function<PostgresSession, T> work) {
    PostgresSession open = session();
    BlockingReadCanceller.Read watched = canceller.watch(pid);
    boolean reusable = false;
    try (watched) {
      StaleCatalogCheck.lock(open, table, begin);
      T result = work.apply(open);
      if (session.isConnected()) {
        open.execute("COMMIT");
      }
      reusable = true;
      return result;
    } catch (PostgresException e) {
      if (watched.wasEnded() || e.isLocked()) {
        throw new LockConflictException(table.name());
      }
      throw e;
    } finally {
      if (!reusable || watched.wasEnded()) {
        disconnect();
      }
    }
  }

  /**
   * Reads all rows of a query in one snapshot. Another session keeps that snapshot without any
   * lock, so that after giving way the read goes on at the next row. See {@link
   * RowStream#next(IntPredicate)} for {@code admits}.
   */
  public void scan(
      PublishedTable table,
      Function<PostgresSession, String> select,
      Consumer<TransactionSnapshot> taken,
      IntPredicate admits,
      Consumer<ByteSlice> rows) {
    try (PostgresSession holder = snapshotHolder.get()) {
      requireOpen();
      String name =
          holder.text("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()");
      taken.accept(holder.snapshot());
      String begin =
          "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT %s; %s"
              .formatted(PostgresSql.literal(name), IN_ORDER);
      ResumableScan scan = new ResumableScan(table, select, admits, rows);
      var unused =
          retryWhileLocked(
              () -> read(table, begin, scan),
              () -> Instant.now().isBefore(scan.lastRead.plus(MAX_LOCK_WAIT)));
    } finally {
      snapshotHolder.disconnect();
    }
  }

  /** A query that skips the rows that its earlier attempts have delivered. */
  private static final class ResumableScan implements Function<PostgresSession, Long> {
    private final PublishedTable table;
    private final Function<PostgresSession, String> select;
    private final Consumer<ByteSlice> rows;
    private final IntPredicate admits;
    private long count;
    Instant lastRead = Instant.now();

    ResumableScan(
        PublishedTable table,
        Function<PostgresSession, String> select,
        IntPredicate admits,
        Consumer<ByteSlice> rows) {
      this.table = table;
      this.admits = admits;
      this.select = select;
      this.rows = rows;
    }

    @Override
    public Long apply(PostgresSession session) {
      try {
        StaleCatalogCheck.requireSameFiles(session, table);
        RowStream stream = session.stream(select.apply(session) + " OFFSET " + count);
        for (ByteSlice row; (row = stream.next(admits)) != null; count++) {
          rows.accept(row);
        }
        return count;
      } finally {
        lastRead = Instant.now();
      }
    }
  }

  private void requireOpen() {
    if (closed) {
      disconnect();
      throw new CancellationException();
    }
  }

  /** Ends a query whose remaining rows are not wanted. The next read connects again. */
  public void disconnect() {
    session.disconnect();
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
    snapshotHolder.disconnect();
  }
}
