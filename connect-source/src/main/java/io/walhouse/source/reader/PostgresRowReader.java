package io.walhouse.source.reader;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads the published rows of a table as the text that Postgres renders, in {@link ByteStrings}. A
 * row has the replicated columns, and then its {@code xmin}, which changes with every write to it.
 */
public final class PostgresRowReader {
  private static final int FIRST_CHUNK_ROWS = 5000;
  private static final int MAX_CHUNK_ROWS = 200_000;
  private static final long CHUNK_NANOS = 500_000_000;

  private final TableReader reader;
  private final SourceTable table;
  private final CapturedTable captured;
  private final int width;
  private final int[] key;
  private final KeyRangeQuery published;
  private final String columns;
  private final Tuple tuple = new Tuple();
  private long chunkRows = FIRST_CHUNK_ROWS;

  PostgresRowReader(TableReader reader, SourceTable table) {
    this.reader = reader;
    this.table = table;
    captured = table.captured();
    width = captured.columns().size() + 1;
    key = captured.shape().keyIndexes();
    published = locked(session -> KeyRangeQuery.of(session, captured.table(), List.of()));
    // A grant on single columns does not cover xmin.
    boolean readsXmin =
        reader
            .session()
            .text("SELECT has_table_privilege(" + table.oid() + "::oid, 'SELECT')")
            .equals("t");
    columns =
        captured.columns().stream()
                .map(column -> PostgresSql.name(column.name()) + ", ")
                .collect(joining())
            + (readsXmin ? "xmin" : "0");
  }

  public SourceTable table() {
    return table;
  }

  public List<String> keyOf(String[] row) {
    return Arrays.stream(key).mapToObj(column -> ByteStrings.readable(row[column])).toList();
  }

  public static String xminOf(String[] row) {
    return row[row.length - 1];
  }

  /** The next range of the first key column that has about this many rows. The last is open. */
  public KeyRange rangeAfter(@Nullable Long after, int rows) {
    KeyRangeQuery rest = published.where(new KeyRange(after, null).condition(leading()));
    List<String> last =
        locked(session -> rest.keyAfter(session, rows - 1, KeyRangeQuery.Order.ASC));
    return new KeyRange(after, last.isEmpty() ? null : Long.valueOf(last.get(0)));
  }

  /** In short transactions, except for a table without a key. */
  public void scan(KeyRange range, Consumer<String[]> rows) {
    if (captured.isKeyless()) {
      reader.scan(
          captured.table(),
          session -> published.select(columns),
          snapshot -> {},
          bytes -> true,
          row -> rows.accept(texts(row)));
      return;
    }
    KeyRangeQuery bounded = published.where(range.condition(leading()));
    Chunk chunk = new Chunk(rows);
    for (boolean more = true; more; ) {
      long start = System.nanoTime();
      // A read that gave way to a lock continues after its last row.
      more = locked(session -> read(session, after(bounded, chunk.last), chunk)) == chunkRows;
      if (more) {
        chunkRows =
            Math.max(
                1,
                Math.min(
                    Math.min(4 * chunkRows, MAX_CHUNK_ROWS),
                    chunkRows * CHUNK_NANOS / (System.nanoTime() - start)));
      }
    }
  }

  private String after(KeyRangeQuery query, String @Nullable [] last) {
    return query
        .whereKey(">", last == null ? List.of() : keyOf(last))
        .selectFirst(columns, chunkRows);
  }

  /**
   * False if Postgres does not take one of the keys, as may happen with the key of a row that only
   * ClickHouse has.
   */
  public boolean lookUp(List<List<String>> keys, Consumer<String[]> rows) {
    try {
      String sql = published.whereKeyIn(keys).select(columns);
      List<String[]> found = new ArrayList<>();
      var unused =
          locked(
              session -> {
                found.clear();
                return read(session, sql, found::add);
              });
      found.forEach(rows);
      return true;
    } catch (PostgresException e) {
      if (e.isBadValue()) {
        return false;
      }
      throw e;
    }
  }

  /** Throws if the table has been altered since the catalog was read. */
  public void requireSameColumns() {
    var unused = locked(session -> true);
  }

  private <T> T locked(Function<PostgresSession, T> work) {
    return reader.readWhenUnlocked(
        captured.table(),
        session -> {
          KeyRangeQuery.preferIndex(session);
          return work.apply(session);
        });
  }

  private long read(PostgresSession session, String sql, Consumer<String[]> rows) {
    return KeyRangeQuery.read(session, sql, message -> rows.accept(texts(message)));
  }

  private String[] texts(ByteSlice message) {
    tuple.readRow(message, width);
    String[] row = new String[width];
    for (int column = 0; column < width; column++) {
      row[column] =
          tuple.decode(column, ByteStrings::of) instanceof String text ? text : ByteStrings.NULL;
    }
    return row;
  }

  private String leading() {
    return PostgresSql.name(captured.table().key().get(0));
  }

  private static final class Chunk implements Consumer<String[]> {
    private final Consumer<String[]> rows;
    String @Nullable [] last;

    Chunk(Consumer<String[]> rows) {
      this.rows = rows;
    }

    @Override
    public void accept(String[] row) {
      last = row;
      rows.accept(row);
    }
  }
}
