package io.walhouse.source.backfill;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.ChunkSizer;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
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
 * Reads one {@link BackfillChunk} on a thread of the {@link ReaderPool}, in two round trips. The
 * first finds the lower bound, so that the next chunk can start while this one is read.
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
  private final ChunkSizer.Stopwatch stopwatch = new ChunkSizer.Stopwatch();
  private List<ByteSlice> page = new ArrayList<>(PAGE_ROWS);
  private int pageBytes;

  /** The memory that was reserved for a large row of the page. */
  private int reservedBytes;

  /** The rows that are being read. */
  private @Nullable KeyRangeQuery range;

  ChunkReader(BackfillChunk chunk, ReaderPool readers) {
    this.chunk = chunk;
    this.readers = readers;
    captured = chunk.captured;
    job = chunk.job;
  }

  void read(TableReader reader) {
    chunk.readBy(reader);
    UnreadableRow earlier = chunk.unreadable;
    if (earlier != null) {
      earlier.retry(reader, captured, columns());
      chunk.unreadable = null;
    }
    try {
      if (captured.isKeyless()) {
        readSnapshot(reader);
      } else {
        readRange(reader);
      }
      stopwatch.stop();
      chunk.timing = stopwatch;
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

  private void readSnapshot(TableReader reader) {
    KeyRangeQuery all = query(reader);
    // This comes first, since a scan would keep its thread and its snapshot while it waits for a
    // lock.
    withEstimate(reader.reads(chunk.unseen), all).run();
    if (isWorthCounting()) {
      withCount(reader.reads(), all).run();
    }
    chunk.lower.complete(List.of());
    range = all;
    reader.scan(
        captured.table(),
        all.select(columns()),
        chunk.snapshot::complete,
        this::reserve,
        this::add);
  }

  private void readRange(TableReader reader) {
    PublishedTable table = captured.table();
    String resumed = job.progress().bookmark();
    if (chunk.upper.isEmpty() && resumed != null) {
      chunk.upper = CtidCursor.cursor(reader, table, resumed);
    }
    KeyRangeQuery below = query(reader).below(chunk.upper);
    range = below;
    (chunk.upper.isEmpty() ? withEstimate(reader.reads(), below) : reader.reads())
        .add(table, selectLower(below), rows -> chunk.lower.complete(rows.nextTexts()))
        .run();

    List<String> lower = chunk.lower.join();
    TableReader.Reads reads = reader.reads(chunk.unseen);
    if (!lower.isEmpty() && isWorthCounting()) {
      withCount(reads, below);
    }
    if (captured.fingerprint().hidesKey()) {
      CtidCursor.find(reader, reads, table, lower, bookmark -> chunk.bookmark = bookmark);
    }
    range = below.atOrAbove(lower);
    reads.add(table, range.select(columns()), this::addAll).run();
  }

  /** The job's rows. */
  private KeyRangeQuery query(TableReader reader) {
    KeyRangeQuery all = KeyRangeQuery.of(reader, captured.table(), job.parts());
    return job.keys().isEmpty() ? all : all.whereKeyIn(job.keys());
  }

  private boolean reserve(int bytes) {
    readers.reserve(bytes, LONG_STALL_TIMEOUT);
    reservedBytes = bytes;
    return true;
  }

  private String columns() {
    return PostgresSql.names(captured.columns().stream().map(Attribute::name).toList());
  }

  private void addAll(RowStream rows) {
    for (ByteSlice row; (row = rows.next(this::reserve)) != null; ) {
      add(row);
    }
  }

  private void add(ByteSlice row) {
    stopwatch.count(row);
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

  private TableReader.Reads withEstimate(TableReader.Reads reads, KeyRangeQuery all) {
    return reads.add(
        captured.table(),
        "EXPLAIN " + all.select(""),
        plan -> {
          Matcher planned = PLANNED_ROWS.matcher(plan.nextTexts().get(0));
          chunk.estimate = planned.find() ? Long.parseLong(planned.group(1)) : 0;
        });
  }

  private boolean isWorthCounting() {
    return chunk.estimate >= 0 && chunk.estimate <= COUNTED_ROWS;
  }

  private TableReader.Reads withCount(TableReader.Reads reads, KeyRangeQuery all) {
    return reads.add(
        captured.table(),
        "SELECT count(*) FROM (" + all.select("") + " LIMIT " + 2 * COUNTED_ROWS + ") t",
        count -> chunk.estimate = Long.parseLong(count.nextTexts().get(0)));
  }

  private String selectLower(KeyRangeQuery below) {
    // Counting keys reads the index. Where they are dense, subtracting is good enough.
    long top =
        chunk.dense && !chunk.upper.isEmpty() ? Long.parseLong(chunk.upper.get(0)) : Long.MIN_VALUE;
    return top > Long.MIN_VALUE + chunk.size
        ? below
            .where(PostgresSql.names(captured.table().key()) + " <= " + (top - chunk.size))
            .selectKeyAfter(0, KeyRangeQuery.Order.DESC)
        : below.selectKeyAfter(chunk.size - 1, KeyRangeQuery.Order.DESC);
  }
}
