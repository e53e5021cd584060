package io.walhouse.source.catalog;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowStream;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.source.postgres.TransactionSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The one way to read the application's tables. It always yields: it gives up on a lock well before
 * Postgres would look for a deadlock, and its {@link BlockingReadCanceller} ends a read that
 * someone waits for. One thread reads; any may {@link #close}.
 */
public final class TableReader implements AutoCloseable {
  private static final Duration SILENCE = Duration.ofMinutes(10);
  private static final Duration PAUSE = Duration.ofMillis(200);

  /** How long a snapshot, which holds back VACUUM, is kept for a table that stays locked. */
  private static final Duration LOCKED_PATIENCE = Duration.ofMinutes(5);

  /** The same rows come in the same order each time. */
  private static final String IN_ORDER =
      """
      SET LOCAL synchronize_seqscans = off; SET LOCAL enable_seqscan = on; SET LOCAL enable_indexscan = off;
      SET LOCAL enable_indexonlyscan = off; SET LOCAL enable_bitmapscan = off
      """;

  private final SessionFactory sessions;
  private final BlockingReadCanceller canceller;
  private volatile @Nullable PostgresSession session;
  private volatile @Nullable PostgresSession holder;
  private volatile boolean closed;
  private int pid;

  public TableReader(SessionFactory sessions, BlockingReadCanceller canceller) {
    this.sessions = sessions;
    this.canceller = canceller;
  }

  /** For queries that read no table. */
  public PostgresSession session() {
    PostgresSession open = session;
    if (open == null) {
      open = sessions.open(SILENCE);
      session = open;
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

  /** The same, as often as it takes. */
  public <T> T readPatiently(PublishedTable table, Function<PostgresSession, T> work) {
    while (true) {
      try {
        return read(table, work);
      } catch (LockConflictException e) {
        pause();
      }
    }
  }

  private <T> T read(PublishedTable table, String begin, Function<PostgresSession, T> work) {
    PostgresSession open = session();
    BlockingReadCanceller.Read watched = canceller.watch(pid);
    boolean reusable = false;
    try (watched) {
      table.lock(open, begin);
      T result = work.apply(open);
      if (session == open) {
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
        cut();
      }
    }
  }

  /**
   * Reads all rows of a query in one snapshot. Another session keeps that snapshot without any
   * lock, so that after giving way the read goes on at the next row.
   */
  public void scan(
      PublishedTable table,
      Function<PostgresSession, String> select,
      Consumer<TransactionSnapshot> taken,
      Consumer<ByteSlice> rows) {
    try (PostgresSession keeper = sessions.open(SILENCE)) {
      holder = keeper;
      requireOpen();
      String name =
          keeper.text("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()");
      taken.accept(keeper.snapshot());
      String begin =
          "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT %s; %s"
              .formatted(PostgresSql.literal(name), IN_ORDER);
      Scan scan = new Scan(table, select, rows);
      while (true) {
        try {
          var unused = read(table, begin, scan);
          return;
        } catch (LockConflictException e) {
          if (Instant.now().isAfter(scan.lastLocked.plus(LOCKED_PATIENCE))) {
            throw e;
          }
          pause();
        }
      }
    } finally {
      holder = null;
    }
  }

  private static final class Scan implements Function<PostgresSession, Long> {
    private final PublishedTable table;
    private final Function<PostgresSession, String> select;
    private final Consumer<ByteSlice> rows;
    private long count;
    Instant lastLocked = Instant.now();

    Scan(PublishedTable table, Function<PostgresSession, String> select, Consumer<ByteSlice> rows) {
      this.table = table;
      this.select = select;
      this.rows = rows;
    }

    @Override
    public Long apply(PostgresSession session) {
      try {
        table.requireSameFiles(session);
        RowStream stream = session.stream(select.apply(session) + " OFFSET " + count);
        for (ByteSlice row; (row = stream.next()) != null; count++) {
          rows.accept(row);
        }
        return count;
      } finally {
        lastLocked = Instant.now();
      }
    }
  }

  private void pause() {
    try {
      Thread.sleep(PAUSE.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }

  private void requireOpen() {
    if (closed) {
      cut();
      throw new CancellationException();
    }
  }

  /** Ends a query whose remaining rows are not wanted. The next read connects anew. */
  public void cut() {
    PostgresSession open = session;
    session = null;
    if (open != null) {
      open.abort();
    }
  }

  @Override
  public void close() {
    closed = true;
    cut();
    PostgresSession keeper = holder;
    if (keeper != null) {
      keeper.abort();
    }
  }
}
