package io.walhouse.source.backfill;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowStream;
import io.walhouse.source.postgres.RowTooLargeException;
import io.walhouse.source.state.BackfillJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads one {@link BackfillChunk} in one short transaction, on a thread of the {@link ReaderPool}.
 * It finds the lower bound first, so that the next chunk can start while this one is read.
 */
final class ChunkReader {
  private static final int PAGE_BYTES = 256 << 10;
  private static final int PAGE_ROWS = 1024;
  private static final long COUNTED_ROWS = 200_000;
  private static final Pattern PLANNED_ROWS = Pattern.compile(" rows=(\\d+)");

  /** How long a snapshot may stay open while the sink takes nothing. */
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration LONG_STALL_TIMEOUT = Duration.ofSeconds(60);

  private final BackfillChunk chunk;
  private final CapturedTable captured;
  private final BackfillJob job;
  private final ReaderPool readers;
  private List<ByteSlice> page = new ArrayList<>(PAGE_ROWS);
  private int pageBytes;

  /** The memory that was reserved for a large row of the page. */
  private int reservedBytes;

  /** The rows that are being read. */
  private @Nullable KeyRangeQuery range;

  ChunkReader(BackfillChunk chunk, ReaderPool readers) {
    this.chunk = chunk;
    this.readers = readers;
    captured = chunk.backfill.captured;
    job = chunk.job;
  }

  void read(TableReader reader) throws InterruptedException {
    chunk.readBy(reader);
    reader.session().awaitVisible(chunk.unseen);
    UnreadableRow earlier = chunk.unreadable;
    if (earlier != null) {
      earlier.retry(reader, captured, columns());
      chunk.unreadable = null;
    }
    try {
      readRows(reader);
      send();
    } catch (RowTooLargeException | PostgresException e) {
      if (range != null && UnreadableRow.causes(e)) {
        chunk.unreadable = UnreadableRow.find(reader, captured, range, columns()).orElse(null);
      }
      throw e;
    } finally {
      readers.free(reservedBytes);
    }
    chunk.readBy(null);
  }

  private void readRows(TableReader reader) {
    if (captured.isKeyless()) {
      // A scan would keep its thread and its snapshot while it waits for a lock.
      var unused = reader.read(captured.table(), session -> true);
      chunk.lower.complete(List.of());
      reader.scan(
          captured.table(),
          session -> select(query(session)),
          chunk.snapshot::complete,
          this::reserve,
          this::add);
    } else {
      var unused = reader.read(captured.table(), this::readRange);
    }
  }

  private String select(KeyRangeQuery rows) {
    range = rows;
    return rows.select(columns());
  }

  private boolean reserve(int bytes) {
    readers.reserve(bytes, LONG_STALL_TIMEOUT);
    reservedBytes = bytes;
    return true;
  }

  private boolean readRange(PostgresSession session) {
    String resumed = job.progress().bookmark();
    if (chunk.upper.isEmpty() && resumed != null) {
      chunk.upper = CtidCursor.cursor(session, captured.table(), resumed);
    }
    KeyRangeQuery below = query(session).whereKey("<", chunk.upper);
    range = below;
    KeyRangeQuery.preferIndex(session);
    chunk.lower.complete(findLower(session, below));
    if (captured.fingerprint().hidesKey()) {
      chunk.bookmark = CtidCursor.at(session, captured.table(), chunk.lower.join());
    }
    RowStream rows = session.stream(select(below.whereKey(">=", chunk.lower.join())));
    for (ByteSlice row; (row = rows.next(this::reserve)) != null; ) {
      add(row);
    }
    return true;
  }

  /** The job's rows. Their number is estimated once, at the top. */
  private KeyRangeQuery query(PostgresSession session) {
    KeyRangeQuery all = KeyRangeQuery.of(session, captured.table(), job.parts());
    KeyRangeQuery query = job.keys().isEmpty() ? all : all.whereKeyIn(job.keys());
    if (chunk.upper.isEmpty() && chunk.estimate < 0) {
      chunk.estimate = estimateRows(session, query.from());
    }
    return query;
  }

  private String columns() {
    return PostgresSql.names(captured.columns().stream().map(Attribute::name).toList());
  }

  private void add(ByteSlice row) {
    page.add(row);
    pageBytes += row.length();
    if (pageBytes >= PAGE_BYTES || page.size() == PAGE_ROWS) {
      send();
    }
  }

  private void send() {
    readers.deliver(
        new ChunkDelivery.Page(chunk, page, pageBytes, reservedBytes),
        captured.isKeyless() ? LONG_STALL_TIMEOUT : STALL_TIMEOUT);
    page = new ArrayList<>(PAGE_ROWS);
    pageBytes = 0;
    reservedBytes = 0;
  }

  private static long estimateRows(PostgresSession session, String source) {
    Matcher planned = PLANNED_ROWS.matcher(session.text("EXPLAIN SELECT" + source));
    long rows = planned.find() ? Long.parseLong(planned.group(1)) : 0;
    return rows > COUNTED_ROWS
        ? rows
        : Long.parseLong(
            session.text(
                "SELECT count(*) FROM (SELECT" + source + " LIMIT " + 2 * COUNTED_ROWS + ") t"));
  }

  private List<String> findLower(PostgresSession session, KeyRangeQuery below) {
    // Counting keys reads the index. Where they are dense, subtracting is good enough.
    long top =
        chunk.dense && !chunk.upper.isEmpty() ? Long.parseLong(chunk.upper.get(0)) : Long.MIN_VALUE;
    return top > Long.MIN_VALUE + chunk.size
        ? below
            .where(PostgresSql.names(captured.table().key()) + " <= " + (top - chunk.size))
            .keyAfter(session, 0, KeyRangeQuery.Order.DESC)
        : below.keyAfter(session, chunk.size - 1, KeyRangeQuery.Order.DESC);
  }
}
