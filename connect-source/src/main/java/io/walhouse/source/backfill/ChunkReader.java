package io.walhouse.source.backfill;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.state.BackfillJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One key range of a table, read in one short transaction on a reader's thread. It finds its own
 * lower bound first, so that the next chunk can start while this one is read. A table without a key
 * is a single chunk.
 */
final class ChunkReader {
  private static final int PAGE_BYTES = 256 << 10;
  private static final int PAGE_ROWS = 1024;
  private static final long COUNTED_ROWS = 200_000;
  private static final Set<DataType> INTEGERS =
      Set.of(DataType.of(ValueKind.INT32), DataType.of(ValueKind.INT64));
  private static final Pattern PLANNED_ROWS = Pattern.compile(" rows=(\\d+)");

  /** How long a snapshot may stay open while the sink takes nothing. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private static final Duration KEYLESS_PATIENCE = Duration.ofSeconds(60);

  final TableBackfill backfill;

  /** Every transaction before this place was visible to the read. */
  CommitPosition commit;

  /** Keys that the stream has changed since. Their rows here may be stale, and are not needed. */
  final Set<List<@Nullable Object>> changed = new HashSet<>();

  /** Empty at the bottom of the table. */
  final CompletableFuture<List<String>> lower = new CompletableFuture<>();

  /** That of a keyless table's read. */
  final CompletableFuture<TransactionSnapshot> snapshot = new CompletableFuture<>();

  final long started = System.nanoTime();
  long rows;
  long bytes;
  boolean done;
  volatile long estimate = -1;

  /** Stands for the lower bound, where the key is hidden. */
  volatile @Nullable String bookmark;

  private final CapturedTable captured;
  private final BackfillJob job;
  private final int size;
  private final boolean dense;
  private final int[] unseen;
  private volatile boolean cancelled;
  private volatile List<String> upper;
  private volatile @Nullable TableReader reading;
  private List<ByteSlice> page = new ArrayList<>(PAGE_ROWS);
  private int pageBytes;

  /** {@code dense} says that the key is an integer, and that the last chunk had few holes. */
  ChunkReader(
      TableBackfill backfill,
      BackfillJob job,
      List<String> upper,
      int size,
      boolean dense,
      CommitPosition commit,
      int[] unseen) {
    this.backfill = backfill;
    this.captured = backfill.captured;
    this.job = job;
    this.upper = upper;
    this.size = size;
    this.dense = dense;
    this.commit = commit;
    this.unseen = unseen;
  }

  /** Whether its rows took up most of a range of integer keys. Ask once it is done. */
  boolean wasDense() {
    List<Attribute> key = captured.keyColumns();
    List<String> bottom = lower.join();
    return key.size() == 1
        && INTEGERS.contains(key.get(0).type().type())
        && !upper.isEmpty()
        && !bottom.isEmpty()
        && Double.parseDouble(upper.get(0)) - Double.parseDouble(bottom.get(0)) <= 2.0 * rows;
  }

  /** Ask once it is done. */
  boolean isFromTheTop() {
    return upper.isEmpty();
  }

  boolean isCancelled() {
    return cancelled;
  }

  synchronized void cancel() {
    cancelled = true;
    TableReader reader = reading;
    if (reader != null) {
      reader.close();
    }
  }

  void read(TableReader reader, ReaderPool readers) throws InterruptedException {
    use(reader);
    reader.session().awaitVisible(unseen);
    if (captured.isKeyless()) {
      lower.complete(List.of());
      reader.scan(
          captured.table(),
          session -> query(session).select(columns()),
          snapshot::complete,
          row -> add(row, readers));
    } else {
      var unused = reader.read(captured.table(), session -> readRange(session, readers));
    }
    send(readers);
    use(null);
  }

  private synchronized void use(@Nullable TableReader reader) {
    if (cancelled) {
      throw new CancellationException();
    }
    reading = reader;
  }

  private boolean readRange(PostgresSession session, ReaderPool readers) {
    String resumed = job.progress().bookmark();
    if (upper.isEmpty() && resumed != null) {
      upper = CtidCursor.cursor(session, captured.table(), resumed);
    }
    KeyRangeQuery below = query(session).whereKey("<", upper);
    KeyRangeQuery.preferIndex(session);
    lower.complete(findLower(session, below));
    if (captured.fingerprint().hidesKey()) {
      bookmark = CtidCursor.at(session, captured.table(), lower.join());
    }
    KeyRangeQuery.read(
        session, below.whereKey(">=", lower.join()).select(columns()), row -> add(row, readers));
    return true;
  }

  /** The job's rows. Their number is estimated once, at the top. */
  private KeyRangeQuery query(PostgresSession session) {
    KeyRangeQuery all = KeyRangeQuery.of(session, captured.table(), job.parts());
    KeyRangeQuery query = job.keys().isEmpty() ? all : all.whereKeyIn(job.keys());
    if (upper.isEmpty() && estimate < 0) {
      estimate = estimate(session, query.from());
    }
    return query;
  }

  private String columns() {
    return PostgresSql.names(captured.columns().stream().map(Attribute::name).toList());
  }

  private void add(ByteSlice row, ReaderPool readers) {
    page.add(row);
    pageBytes += row.length();
    if (pageBytes >= PAGE_BYTES || page.size() == PAGE_ROWS) {
      send(readers);
    }
  }

  private void send(ReaderPool readers) {
    readers.hand(
        new ChunkDelivery.Page(this, page, pageBytes),
        captured.isKeyless() ? KEYLESS_PATIENCE : PATIENCE);
    page = new ArrayList<>(PAGE_ROWS);
    pageBytes = 0;
  }

  private static long estimate(PostgresSession session, String source) {
    Matcher planned = PLANNED_ROWS.matcher(session.text("EXPLAIN SELECT" + source));
    long rows = planned.find() ? Long.parseLong(planned.group(1)) : 0;
    return rows > COUNTED_ROWS
        ? rows
        : Long.parseLong(
            session.text(
                "SELECT count(*) FROM (SELECT" + source + " LIMIT " + 2 * COUNTED_ROWS + ") t"));
  }

  private List<String> findLower(PostgresSession session, KeyRangeQuery below) {
    // Counting keys reads the index. Where they are dense, subtracting does as well.
    long top = dense && !upper.isEmpty() ? Long.parseLong(upper.get(0)) : Long.MIN_VALUE;
    return top > Long.MIN_VALUE + size
        ? below
            .where(PostgresSql.names(captured.table().key()) + " <= " + (top - size))
            .keyAfter(session, 0, KeyRangeQuery.Order.DESC)
        : below.keyAfter(session, size - 1, KeyRangeQuery.Order.DESC);
  }
}
