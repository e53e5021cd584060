package io.walhouse.source.catalog;

import io.walhouse.contract.Slice;
import io.walhouse.source.postgres.Lookout;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.RowStream;
import io.walhouse.source.postgres.Server;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Snapshot;
import io.walhouse.source.postgres.Sql;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The one way to read the application's tables. It always yields: it gives up on a lock well before
 * Postgres would look for a deadlock, and its {@link Lookout} ends a read that someone waits for.
 * One thread reads; any may {@link #close}.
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

  private final Server server;
  private final Lookout lookout;
  private volatile @Nullable Session session;
  private volatile @Nullable Session holder;
  private volatile boolean closed;
  private int pid;

  public TableReader(Server server, Lookout lookout) {
    this.server = server;
    this.lookout = lookout;
  }

  /** For queries that read no table. */
  public Session session() {
    Session open = session;
    if (open == null) {
      open = server.open(SILENCE);
      session = open;
      requireOpen();
      // Reads are too short to gain by workers or compilation.
      pid =
          Integer.parseInt(
              open.text(
                  "SET max_parallel_workers_per_gather = 0; "
                      + (open.version() >= 11 ? "SET jit = off; " : "")
                      + Sql.yieldLocks(false)
                      + "; SELECT pg_backend_pid()"));
    }
    return open;
  }

  /** Works on the table in one transaction. Throws a {@link YieldException} if it gave way. */
  public <T> T read(Table table, Function<Session, T> work) {
    return read(table, "BEGIN READ ONLY", work);
  }

  /** The same, as often as it takes. */
  public <T> T readPatiently(Table table, Function<Session, T> work) {
    while (true) {
      try {
        return read(table, work);
      } catch (YieldException e) {
        pause();
      }
    }
  }

  private <T> T read(Table table, String begin, Function<Session, T> work) {
    Session open = session();
    Lookout.Read watched = lookout.watch(pid);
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
        throw new YieldException(table.name());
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
      Table table,
      Function<Session, String> select,
      Consumer<Snapshot> taken,
      Consumer<Slice> rows) {
    try (Session keeper = server.open(SILENCE)) {
      holder = keeper;
      requireOpen();
      String name =
          keeper.text("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()");
      taken.accept(keeper.snapshot());
      String begin =
          "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT %s; %s"
              .formatted(Sql.literal(name), IN_ORDER);
      Scan scan = new Scan(table, select, rows);
      while (true) {
        try {
          var unused = read(table, begin, scan);
          return;
        } catch (YieldException e) {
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

  private static final class Scan implements Function<Session, Long> {
    private final Table table;
    private final Function<Session, String> select;
    private final Consumer<Slice> rows;
    private long count;
    Instant lastLocked = Instant.now();

    Scan(Table table, Function<Session, String> select, Consumer<Slice> rows) {
      this.table = table;
      this.select = select;
      this.rows = rows;
    }

    @Override
    public Long apply(Session session) {
      try {
        table.requireSameFiles(session);
        RowStream stream = session.stream(select.apply(session) + " OFFSET " + count);
        for (Slice row; (row = stream.next()) != null; count++) {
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
    Session open = session;
    session = null;
    if (open != null) {
      open.abort();
    }
  }

  @Override
  public void close() {
    closed = true;
    cut();
    Session keeper = holder;
    if (keeper != null) {
      keeper.abort();
    }
  }
}
