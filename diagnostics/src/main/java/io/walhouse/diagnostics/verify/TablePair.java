package io.walhouse.diagnostics.verify;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.VersionKind;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import io.walhouse.source.reader.ByteStrings;
import io.walhouse.source.reader.KeyRange;
import io.walhouse.source.reader.PostgresRowReader;
import io.walhouse.source.reader.SourceColumn;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A source table and one of its destinations, whose rows are read in the same form from both. */
final class TablePair {
  private static final int RANGE_ROWS = 100_000;
  private static final int MAX_LABEL = 200;

  private final PostgresRowReader source;
  private final RowMapping mapping;
  private final TableLayout layout;
  private final ClickHouseRowReader stored;
  private final List<ComparedColumn> columns = new ArrayList<>();
  private final List<ComparedColumn> key;
  private final int[] keyPositions;
  private final List<String> notes;

  /** {@code name} is the column's name in {@link TableLayout#liveRows}. */
  record ComparedColumn(String name, TableLayout.Field field, ComparisonFormat format) {}

  TablePair(
      PostgresRowReader source,
      RowMapping mapping,
      ClickHouseClient server,
      TableLayout layout,
      DateRange dates) {
    this.source = source;
    this.mapping = mapping;
    this.layout = layout;
    Shape shape = layout.shape();
    Set<String> skipped = new LinkedHashSet<>(shape.columns().stream().map(Column::name).toList());
    for (TableLayout.Field field : layout.fields()) {
      ComparisonFormat format = format(field, dates);
      if (format != null && mapping.isDetermined(field.index(), layout)) {
        columns.add(new ComparedColumn(layout.nameOf(field), field, format));
        skipped.remove(layout.nameOf(field));
      }
    }
    if (columns.isEmpty()) {
      throw new ActionableException(
          "No column of " + layout.table().name() + " can be compared.",
          "Compare it with a query of your own.");
    }
    boolean hasLatest =
        layout.metadata().mode() != TableMode.LOG
            || layout.metadata().versionKind() == VersionKind.FULL;
    List<String> names = columns.stream().map(ComparedColumn::name).toList();
    keyPositions =
        hasLatest && names.containsAll(shape.key())
            ? shape.key().stream().mapToInt(names::indexOf).toArray()
            : new int[0];
    key = Arrays.stream(keyPositions).mapToObj(columns::get).toList();
    stored = new ClickHouseRowReader(server, layout, columns, key);
    notes = new ArrayList<>(mapping.notes());
    if (!skipped.isEmpty()) {
      notes.add("Not compared: " + String.join(", ", skipped) + ".");
    }
  }

  private @Nullable ComparisonFormat format(TableLayout.Field field, DateRange dates) {
    DataType type = layout.shape().columns().get(field.index()).type();
    char delimiter = mapping.delimiter(field.index());
    ColumnType values = layout.valueField(field).type();
    ComparisonFormat format =
        ComparisonFormat.of(type, delimiter, values, dates, layout.takesNearValues(field));
    return format == null || !field.exactText()
        ? format
        : ComparisonFormat.exactText(
            requireNonNull(ComparisonFormat.of(type, delimiter, values, dates, false)), format);
  }

  PostgresRowReader source() {
    return source;
  }

  ClickHouseRowReader stored() {
    return stored;
  }

  TableLayout layout() {
    return layout;
  }

  List<ComparedColumn> columns() {
    return columns;
  }

  List<String> notes() {
    return notes;
  }

  boolean hasKey() {
    return !key.isEmpty();
  }

  /** Whether each row of the source must have a key of its own. A script may choose otherwise. */
  boolean keepsKeysApart() {
    return hasKey() && !layout.shape().route().scripted();
  }

  /** Whether the table is shared, and does not show which source a row came from. */
  boolean mixesSources() {
    return layout.mixesSources();
  }

  /** Whether the destination is meant to hold rows that the source does not. */
  boolean keepsRows() {
    return layout.metadata().mode() == TableMode.LOG
        || layout.shape().route().keepDeleted()
        || layout.shape().identity() == RowIdentity.NONE
        || mixesSources();
  }

  /**
   * Hands on ranges that together cover every key, also those that only ClickHouse has. Only
   * integers have the same order on both servers, so a table with another key is one range.
   */
  void forEachRange(RangeAction action) throws InterruptedException {
    ComparedColumn leading = hasKey() ? key.get(0) : null;
    SourceColumn copied = leading == null ? null : mapping.copied(leading.field().index());
    boolean ranged =
        leading != null
            && copied != null
            && source.table().keyColumns().indexOf(copied) == 0
            && ComparisonFormat.isInteger(copied.type())
            && leading.field().type().integerBits() > 0
            && !leading.field().type().nullable()
            && stored.isSortedBy(leading);
    KeyRange range = ranged ? source.rangeAfter(null, RANGE_ROWS) : KeyRange.ALL;
    for (long rows = action.accept(range); range.last() != null; rows = action.accept(range)) {
      // Counting keys reads the index. Where they are evenly spread, the last width does as well.
      KeyRange alike = rows > RANGE_ROWS / 2 && rows < 2 * RANGE_ROWS ? range.next() : null;
      range = alike != null ? alike : source.rangeAfter(range.last(), RANGE_ROWS);
    }
  }

  interface RangeAction {
    /** Returns how many rows the source has there. */
    long accept(KeyRange range) throws InterruptedException;
  }

  void readSource(KeyRange range, Consumer<ComparedRow> rows) {
    source.scan(range, expecting(rows));
  }

  /** See {@link PostgresRowReader#lookUp}. */
  boolean lookUpSource(List<List<String>> sourceKeys, Consumer<ComparedRow> rows) {
    return source.lookUp(sourceKeys, expecting(rows));
  }

  void readStored(KeyRange range, Consumer<ComparedRow> rows) {
    stored.read(
        range.condition(hasKey() ? quote(key.get(0).name()) : ""),
        values -> rows.accept(row(values, null)));
  }

  /** Reads these rows, and without a key all others too. */
  void lookUpStored(Collection<String> keys, Consumer<ComparedRow> rows) {
    for (String condition :
        hasKey() ? stored.havingKeys(keys, ComparedColumn::name) : List.of("1")) {
      stored.read(condition, values -> rows.accept(row(values, null)));
    }
  }

  /** The source's key for a destination's, or null if that cannot be worked out. */
  @Nullable List<String> sourceKey(String rowKey) {
    List<SourceColumn> sourceColumns = source.table().keyColumns();
    String[] parts = rowKey.split(ByteStrings.NULL, -1);
    if (parts.length != key.size() || parts.length != sourceColumns.size()) {
      return null;
    }
    for (int i = 0; i < parts.length; i++) {
      ComparedColumn column = key.get(i);
      if (!sourceColumns.get(i).equals(mapping.copied(column.field().index()))
          || !column.format().reversible().test(parts[i])) {
        return null;
      }
    }
    return Stream.of(parts).map(ByteStrings::readable).toList();
  }

  /** Names a row for a person: by its key, or by its first values. */
  String label(ComparedRow row) {
    String label =
        (hasKey() ? Arrays.stream(keyPositions) : IntStream.range(0, columns.size()))
            .mapToObj(
                i ->
                    columns.get(i).name()
                        + "="
                        + (row.values()[i].equals(ByteStrings.NULL)
                            ? "NULL"
                            : ByteStrings.readable(row.values()[i])))
            .collect(joining(", "));
    return (label.length() > MAX_LABEL ? label.substring(0, MAX_LABEL) + "..." : label)
        .replaceAll("\\p{Cc}", " ");
  }

  private Consumer<String[]> expecting(Consumer<ComparedRow> rows) {
    return origin ->
        mapping.map(
            origin,
            mapped -> {
              String[] values = new String[columns.size()];
              for (int i = 0; i < values.length; i++) {
                ComparedColumn column = columns.get(i);
                String text = mapped[column.field().index()];
                values[i] =
                    !text.equals(ByteStrings.NULL)
                        ? column.format().normalize().apply(text)
                        : column.field().type().isCollection() ? "" : text;
              }
              rows.accept(row(values, origin));
            });
  }

  private ComparedRow row(String[] values, String @Nullable [] origin) {
    long digest = ValueDigest.of(values);
    String rowKey = keyPositions.length == 0 ? Long.toHexString(digest) : values[keyPositions[0]];
    for (int i = 1; i < keyPositions.length; i++) {
      rowKey += ByteStrings.NULL + values[keyPositions[i]];
    }
    return new ComparedRow(rowKey, digest, values, origin);
  }
}
