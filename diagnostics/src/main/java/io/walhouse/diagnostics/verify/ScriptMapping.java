package io.walhouse.diagnostics.verify;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.source.reader.ByteStrings;
import io.walhouse.source.reader.KeyRange;
import io.walhouse.source.reader.PostgresRowReader;
import io.walhouse.source.reader.SourceColumn;
import io.walhouse.source.reader.SourceTable;
import io.walhouse.transforms.Mapper;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One destination of a script. Only the script can say what belongs there, so its rows come through
 * Walhouse's own decoder and mapper.
 */
final class ScriptMapping implements RowMapping {
  private final SourceTable table;
  private final Mapper mapper;
  private final Shape first;
  private final Map<String, Column> columns = new LinkedHashMap<>();
  private final Set<String> omitted = new HashSet<>();

  private ScriptMapping(SourceTable table, Mapper mapper, Shape first) {
    this.table = table;
    this.mapper = mapper;
    this.first = first;
    first.columns().forEach(column -> columns.put(column.name(), column));
  }

  /** Runs the scripts over the whole table, since only their rows show destinations and columns. */
  static List<ScriptMapping> discover(PostgresRowReader reader, Mapper mapper) {
    SourceTable table = reader.table();
    Map<Route, ScriptMapping> found = new LinkedHashMap<>();
    reader.scan(
        KeyRange.ALL,
        row ->
            run(table, mapper, row)
                .forEach(
                    change ->
                        found
                            .computeIfAbsent(
                                change.shape().route(),
                                route -> new ScriptMapping(table, mapper, change.shape()))
                            .widen(change.shape())));
    return List.copyOf(found.values());
  }

  private void widen(Shape shape) {
    columns.keySet().stream().filter(name -> shape.indexOf(name) < 0).forEach(omitted::add);
    for (Column column : shape.columns()) {
      if (columns.putIfAbsent(column.name(), column) == null) {
        omitted.add(column.name());
      }
    }
  }

  private static Stream<Change> run(SourceTable table, Mapper mapper, String[] source) {
    @Nullable Object[] row = table.decode(source);
    return mapper
        .map(new Change(table.shape(), Op.READ, CommitPosition.unordered(0), 0, null, row))
        .stream()
        .filter(change -> change.shape().route().scripted() && change.op() != Op.DELETE);
  }

  @Override
  public Shape shape() {
    return new Shape(
        first.origin(),
        List.copyOf(columns.values()),
        first.key(),
        first.identity(),
        first.route());
  }

  @Override
  public void map(String[] source, Consumer<String[]> rows) {
    run(table, mapper, source)
        .filter(change -> change.shape().route().equals(first.route()))
        .forEach(
            change ->
                rows.accept(
                    columns.keySet().stream()
                        .map(name -> text(change, name))
                        .toArray(String[]::new)));
  }

  private static String text(Change change, String column) {
    int index = change.shape().indexOf(column);
    Object value = index < 0 ? null : change.row()[index];
    return value == null
        ? ByteStrings.NULL
        : ByteStrings.raw(PostgresText.of(change.shape().columns().get(index).type(), value));
  }

  @Override
  public @Nullable SourceColumn copied(int column) {
    return null;
  }

  /** The server fills a column that a row leaves out, and not always with NULL. */
  @Override
  public boolean isDetermined(int column, TableLayout layout) {
    TableLayout.Field field =
        layout.fields().stream().filter(any -> any.index() == column).findFirst().orElseThrow();
    boolean hasDefault =
        layout.table().columns().stream()
            .anyMatch(slot -> slot.name().equals(field.column()) && !slot.fallback().isEmpty());
    return !omitted.contains(layout.shape().columns().get(column).name())
        || (!hasDefault && (field.type().nullable() || field.type().isCollection()));
  }

  @Override
  public char delimiter(int column) {
    return ',';
  }

  @Override
  public List<String> notes() {
    return List.of(
        "A script makes these rows, so the expected values came through Walhouse's own decoder and mapper.");
  }
}
