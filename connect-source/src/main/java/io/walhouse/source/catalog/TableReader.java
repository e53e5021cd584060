package io.walhouse.source.catalog;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.TableName;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.LazySession;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.QueryBatch;
import io.walhouse.source.postgres.RowStream;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.postgres.WalMarker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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

  /** By OID. A failed read clears it. */
  private final Map<Long, Boolean> wholeGrants = new HashMap<>();

  private volatile boolean closed;

  public TableReader(SessionFactory sessions, BlockingReadCanceller canceller) {
    session = new LazySession(() -> sessions.open(READ_TIMEOUT));
    snapshotHolder = new LazySession(() -> sessions.open(READ_TIMEOUT));
    this.canceller = canceller;
  }

  /** For queries that read no table. */
  public PostgresSession session() {
    PostgresSession open = session.get();
    requireOpen();
    return open;
  }

  /** A grant on single columns does not cover system columns, such as xmin. */
  public boolean mayReadSystemColumns(PublishedTable table) {
    return wholeGrants.computeIfAbsent(
        table.oid(),
        oid ->
            session().text("SELECT has_table_privilege(" + oid + "::oid, 'SELECT')").equals("t"));
  }

  /** Begins a list of queries, which will see these transactions. */
  public Reads reads(int... visible) {
    return new Reads(visible);
  }

  /** The first row of a query, as text. Empty if there is none. */
  public List<String> first(PublishedTable table, String select) {
    List<String> values = new ArrayList<>();
    reads().add(table, select, rows -> values.addAll(rows.nextTexts())).run();
    return values;
  }

  /** Queries that take one round trip together. Each has a transaction of its own. */
  public final class Reads {
    private final QueryBatch batch = new QueryBatch();
    private final int[] visible;
    private @Nullable TableName lastTable;

    private Reads(int[] visible) {
      this.visible = visible;
      if (visible.length > 0) {
        batch.require(
            "SELECT txid_current_snapshot()",
            rows -> TransactionSnapshot.parse(rows.nextTexts().get(0)).seesAll(visible));
      }
    }

    public Reads add(PublishedTable table, String select, Consumer<RowStream> reader) {
      batch.execute("BEGIN READ ONLY");
      prepare(table);
      batch.query(select, reader).execute("COMMIT");
      return this;
    }

    /** Adds a query that reads no table. */
    public Reads evaluate(String select, Consumer<RowStream> reader) {
      batch.execute("BEGIN READ ONLY; " + planning()).query(select, reader).execute("COMMIT");
      return this;
    }

    /** Writes a marker after the queries so far, unless the WAL ends at or before {@code lsn}. */
    public Reads markAfter(long lsn, Consumer<WalMarker> written) {
      WalMarker.addTo(batch, lsn, written);
      return this;
    }

    private void prepare(PublishedTable table) {
      lastTable = table.name();
      batch
          .execute(planning())
          .perform(PostgresSql.yieldLocks())
          .perform(KeyOperators.makeVisible(table));
      StaleCatalogCheck.lock(batch, table);
    }

    /**
     * Reads are too short to gain by workers or compilation. And stale statistics must not make
     * each range of keys scan the whole table.
     */
    private String planning() {
      return "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL enable_seqscan = off"
          + (session().version() >= 11 ? "; SET LOCAL jit = off" : "");
    }

    /** Throws a {@link LockConflictException} if it gave way. */
    public void run() {
      try {
        while (!attempt()) {
          session().awaitVisible(visible);
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new CancellationException();
      }
    }

    private boolean attempt() {
      PostgresSession open = session();
      BlockingReadCanceller.Read watched = canceller.watch(open.pid());
      boolean reusable = false;
      try (watched) {
        boolean read = batch.run(open);
        reusable = true;
        return read;
      } catch (PostgresException e) {
        if (lastTable != null && (watched.wasEnded() || e.isLocked())) {
          throw new LockConflictException(lastTable);
        }
        throw e;
      } finally {
        if (!reusable || watched.wasEnded()) {
          disconnect();
        }
      }
    }
  }

  /** Repeats a read for as long as its table is locked. */
  public static <T> T whenUnlocked(Supplier<T> read) {
    return retryWhileLocked(read, () -> true);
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

  /**
   * Reads all rows of a query in one snapshot. Another session keeps that snapshot without any
   * lock, so that after giving way the read goes on at the next row. See {@link
   * RowStream#next(IntPredicate)} for {@code admits}.
   */
  public void scan(
      PublishedTable table,
      String select,
      Consumer<TransactionSnapshot> taken,
      IntPredicate admits,
      Consumer<ByteSlice> rows) {
    PostgresSession holder = snapshotHolder.get();
    try {
      requireOpen();
      List<String> exported =
          holder.texts(
              "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot(), txid_current_snapshot()");
      taken.accept(TransactionSnapshot.parse(exported.get(1)));
      ResumableScan scan = new ResumableScan(admits, rows);
      var unused =
          retryWhileLocked(
              () -> {
                inSnapshot(exported.get(0), table, select + " OFFSET " + scan.count, scan).run();
                return true;
              },
              () -> Instant.now().isBefore(scan.lastRead.plus(MAX_LOCK_WAIT)));
    } catch (RuntimeException | Error e) {
      snapshotHolder.disconnect();
      throw e;
    }
    try {
      holder.execute("COMMIT");
    } catch (PostgresException e) {
      snapshotHolder.disconnect(); // That ends the snapshot just as well.
    }
  }

  private Reads inSnapshot(
      String snapshot, PublishedTable table, String select, Consumer<RowStream> reader) {
    Reads reads = reads();
    reads.batch.execute(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT "
            + PostgresSql.literal(snapshot));
    reads.prepare(table);
    StaleCatalogCheck.requireSameFiles(reads.batch, table);
    reads.batch.execute(IN_ORDER).query(select, reader).execute("COMMIT");
    return reads;
  }

  /** Counts the rows that it has delivered, which a later attempt skips. */
  private static final class ResumableScan implements Consumer<RowStream> {
    private final Consumer<ByteSlice> rows;
    private final IntPredicate admits;
    long count;
    Instant lastRead = Instant.now();

    ResumableScan(IntPredicate admits, Consumer<ByteSlice> rows) {
      this.admits = admits;
      this.rows = rows;
    }

    @Override
    public void accept(RowStream stream) {
      try {
        for (ByteSlice row; (row = stream.next(admits)) != null; count++) {
          rows.accept(row);
        }
      } finally {
        lastRead = Instant.now();
      }
    }
  }

  private void requireOpen() {
    if (closed) {
      close();
      throw new CancellationException();
    }
  }

  /** Ends any query or transaction. The next read connects again. */
  public void disconnect() {
    session.disconnect();
    wholeGrants.clear();
  }

  @Override
  public void close() {
    closed = true;
    session.disconnect();
    snapshotHolder.disconnect();
  }
}
