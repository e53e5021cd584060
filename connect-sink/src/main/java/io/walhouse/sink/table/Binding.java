package io.walhouse.sink.table;

import io.walhouse.contract.Column;
import io.walhouse.contract.Type;
import io.walhouse.sink.types.ColumnType;
import org.jspecify.annotations.Nullable;

/**
 * Ties a source's column, as last seen, to a column of the table. Format 1 ends with {@code live}.
 *
 * @param column null when the table has no place for it
 * @param formerly the column's name until a rename that may not have happened yet
 * @param live false once the source has dropped the column
 * @param stored the type that the table's column had when rows were last written to it
 * @param pending older rows get their value from a copy that has not ended, so the view hides it
 * @param ofOperation its value tells what the change did, and is no part of the row
 */
record Binding(
    String name,
    int id,
    Type type,
    @Nullable String override,
    @Nullable String column,
    @Nullable String formerly,
    boolean live,
    @Nullable String stored,
    boolean pending,
    boolean ofOperation) {

  static Binding of(Column source, @Nullable String column) {
    return new Binding(
        source.name(),
        source.id(),
        source.type(),
        source.override(),
        column,
        null,
        true,
        null,
        false,
        source.tie() == Column.Tie.OPERATION);
  }

  Binding at(@Nullable String newColumn, @Nullable String oldColumn) {
    return new Binding(
        name, id, type, override, newColumn, oldColumn, live, stored, pending, ofOperation);
  }

  Binding storedAs(ColumnType columnType) {
    return new Binding(
        name,
        id,
        type,
        override,
        column,
        formerly,
        live,
        columnType.toString(),
        pending,
        ofOperation);
  }

  Binding awaitingCopy(boolean awaits) {
    return new Binding(
        name, id, type, override, column, formerly, live, stored, awaits, ofOperation);
  }

  Binding withoutId() {
    return new Binding(
        name, 0, type, override, column, formerly, live, stored, pending, ofOperation);
  }

  Binding retired() {
    return new Binding(
        name, id, type, override, column, formerly, false, stored, false, ofOperation);
  }

  /** Whether the view has this column. A system column only completes the key. */
  boolean isShown() {
    return live && !pending && id >= 0;
  }

  /** This binding as it stands in the table now. */
  Binding in(Table table) {
    Table.Slot slot = table.column(column);
    if (slot == null) {
      slot = table.column(formerly);
    }
    return at(slot == null ? null : slot.name(), null);
  }
}
