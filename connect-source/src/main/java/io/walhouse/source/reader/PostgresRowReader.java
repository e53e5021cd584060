package io.walhouse.source.reader;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.ChunkSizer;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the published rows of a table as the text that Postgres renders, in {@link ByteStrings}. A
 * row has the replicated columns, and then its {@code xmin}, which changes with every write to it.
 */
public final class PostgresRowReader {
  private final TableReader reader;
  private final SourceTable table;
  private final CapturedTable captured;
  private final int width;
  private final int[] key;
  private final KeyRangeQuery published;
  private final String columns;
  private final Tuple tuple = new Tuple();
  private final ChunkSizer sizer = new ChunkSizer();

  PostgresRowReader(TableReader reader, SourceTable table) {
    this.reader = reader;
    this.table = table;
    captured = table.captured();
    width = captured.columns().size() + 1;
    key = captured.shape().keyIndexes();
    published =
        TableReader.whenUnlocked(() -> KeyRangeQuery.of(reader, captured.table(), List.of()));
    boolean readsXmin = reader.mayReadSystemColumns(captured.table());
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
    List<String> last = first(rest.selectKeyAfter(rows - 1, KeyRangeQuery.Order.ASC));
    return new KeyRange(after, last.isEmpty() ? null : Long.valueOf(last.get(0)));
  }

  /** In short transactions, except for a table without a key. */
  public void scan(KeyRange range, Consumer<String[]> rows) {
    if (captured.isKeyless()) {
      reader.scan(
          captured.table(),
          published.select(columns),
          snapshot -> {},
          bytes -> true,
          row -> rows.accept(texts(row)));
      return;
    }
    KeyRangeQuery bounded = published.where(range.condition(leading()));
    Cursor cursor = new Cursor(rows);
    for (boolean more = true; more; ) {
      more = TableReader.whenUnlocked(() -> readChunk(bounded, cursor));
    }
  }

  /** Reads on after the cursor's last row, and returns whether there may be more. */
  private boolean readChunk(KeyRangeQuery query, Cursor cursor) {
    int size = sizer.rows();
    String[] last = cursor.last;
    ChunkSizer.Stopwatch stopwatch = new ChunkSizer.Stopwatch();
    read(
        query.above(last == null ? List.of() : keyOf(last)).selectFirst(columns, size),
        row -> {
          stopwatch.count(row);
          cursor.accept(texts(row));
        });
    stopwatch.stop();
    boolean full = stopwatch.rows() == size;
    if (full) {
      sizer.adapt(stopwatch);
    }
    return full;
  }

  /**
   * False if Postgres does not take one of the keys, as may happen with the key of a row that only
   * ClickHouse has.
   */
  public boolean lookUp(List<List<String>> keys, Consumer<String[]> rows) {
    try {
      String sql = published.whereKeyIn(keys).select(columns);
      TableReader.whenUnlocked(
              () -> {
                List<String[]> found = new ArrayList<>();
                read(sql, row -> found.add(texts(row)));
                return found;
              })
          .forEach(rows);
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
    var unused = first("SELECT");
  }

  private List<String> first(String select) {
    return TableReader.whenUnlocked(() -> reader.first(captured.table(), select));
  }

  private void read(String select, Consumer<ByteSlice> rows) {
    reader
        .reads()
        .add(
            captured.table(),
            select,
            stream -> {
              for (ByteSlice row; (row = stream.next()) != null; ) {
                rows.accept(row);
              }
            })
        .run();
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

  private static final class Cursor implements Consumer<String[]> {
    private final Consumer<String[]> rows;
    String @Nullable [] last;

    Cursor(Consumer<String[]> rows) {
      this.rows = rows;
    }

    @Override
    public void accept(String[] row) {
      last = row;
      rows.accept(row);
    }
  }
}
