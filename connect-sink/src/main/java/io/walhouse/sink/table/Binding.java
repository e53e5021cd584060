package io.walhouse.sink.table;

import io.walhouse.contract.Column;
import io.walhouse.contract.Type;
import org.jspecify.annotations.Nullable;

/**
 * Ties a source's column, as last seen, to a column of the table.
 *
 * @param column null when the table has no place for it
 * @param formerly the column's name until a rename that may not have happened yet
 * @param live false once the source has dropped the column
 */
record Binding(
    String name,
    int id,
    Type type,
    @Nullable String override,
    @Nullable String column,
    @Nullable String formerly,
    boolean live) {

  static Binding of(Column source, @Nullable String column) {
    return new Binding(
        source.name(), source.id(), source.type(), source.override(), column, null, true);
  }

  Binding at(@Nullable String newColumn, @Nullable String oldColumn) {
    return new Binding(name, id, type, override, newColumn, oldColumn, live);
  }

  Binding withoutId() {
    return new Binding(name, 0, type, override, column, formerly, live);
  }

  Binding retired() {
    return new Binding(name, id, type, override, column, formerly, false);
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
