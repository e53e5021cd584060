package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.quoteAll;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Slice;
import io.walhouse.sink.types.ColumnType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How one shape's rows lie in one table.
 *
 * @param source the value of {@code _source}; empty where there is one source
 * @param fields the source's columns that the table has
 */
public record Layout(
    Shape shape, Table table, Storage storage, String source, List<Field> fields, Removal removal) {

  /**
   * A source's column and its place in the table.
   *
   * @param index in the shape
   * @param places its value decides which row this one replaces, or where it is kept
   */
  public record Field(int index, String column, ColumnType type, boolean places) {}

  /** What becomes of a row that is deleted, or that an update takes to another place. */
  public enum Removal {
    /** Another row says so. */
    TOMBSTONE,
    /** A DELETE statement removes it. */
    ERASE,
    /** Nothing: the table is a log that cannot mark a delete. */
    IGNORE
  }

  /** Throws a {@link Problem} if the table could not stay a true copy. */
  static Layout of(Shape shape, Table table, SourceState state) {
    Storage storage = Storage.of(table, state);
    Map<String, Integer> indexes = new LinkedHashMap<>();
    for (Binding binding : state.columns()) {
      Table.Slot slot = table.column(binding.column());
      if (binding.live() && slot != null && slot.writable() && shape.indexOf(binding.name()) >= 0) {
        indexes.put(slot.name(), shape.indexOf(binding.name()));
      }
    }
    if (indexes.isEmpty()) {
      throw new Problem(
          "No column of %s matches a column of %s.".formatted(shape.origin().table(), table.name()),
          "Give the table's columns the source's names, or remap them in the mapper.");
    }
    Placement placement = new Placement(shape, table, storage, state);
    Set<String> placing = placement.columns();
    List<Field> fields = new ArrayList<>();
    indexes.forEach(
        (column, index) ->
            fields.add(
                new Field(
                    index,
                    column,
                    requireNonNull(table.column(column)).type(),
                    placing.contains(column))));
    return new Layout(
        shape, table, storage, table.sourceOf(shape), List.copyOf(fields), placement.removal());
  }

  /** The fields that find a row in the table. */
  public List<Field> place() {
    return fields.stream().filter(Field::places).toList();
  }

  /** Whether equal versions can meet, so that rows must be inserted in the source's order. */
  public boolean dependsOnOrder() {
    return storage.mode() == Mode.CURRENT
        && (storage.versioning() != Versioning.FULL || removal == Removal.ERASE);
  }

  /** A query for this source's live rows, under the source's names for the columns. */
  public String liveRows() {
    Map<String, String> names = new LinkedHashMap<>();
    fields.forEach(field -> names.put(field.column, shape.columns().get(field.index).name()));
    return LiveRows.select(this, names, true);
  }

  /** Narrows a condition on the stored rows to those of this source. */
  public String ofSource(String condition) {
    return condition + Sweep.ofSource(storage, source);
  }

  /** The statement that removes this source's stored rows that meet a condition. */
  public String deletion(String condition, Ddl ddl) {
    return ddl.delete(table, ofSource(condition));
  }

  /** The statement that removes rows, given as Native blocks of {@link #place}. */
  public String erasure(Collection<Slice> places, Ddl ddl) {
    StringBuilder blocks = new StringBuilder();
    places.forEach(
        place ->
            HexFormat.of()
                .formatHex(blocks, place.array(), place.offset(), place.offset() + place.length()));
    String columns = quoteAll(place().stream().map(Field::column).toList());
    // NULL is in no set, but its text is.
    String row =
        place().stream().anyMatch(field -> field.type.nullable())
            ? "toString(tuple(" + columns + "))"
            : columns;
    return ddl.delete(
        table,
        "(%s) IN (SELECT %s FROM format(Native, unhex('%s')))%s"
            .formatted(row, row, blocks, Sweep.ofSource(storage, source)));
  }
}
