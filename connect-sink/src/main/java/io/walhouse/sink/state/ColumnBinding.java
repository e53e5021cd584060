package io.walhouse.sink.state;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.types.ColumnType;
import org.jspecify.annotations.Nullable;

/**
 * Ties a source's column, as last seen, to a column of the table. Format 1 ends with {@code live}.
 *
 * @param column null when the table has no place for it
 * @param formerly the column's name until a rename that may not have happened yet
 * @param live false once the source has dropped the column
 * @param stored the type that the table's column had when rows were last written to it
 * @param pending older rows get their value from a backfill that has not ended, so the view hides
 *     it
 * @param ofOperation its value tells what the change did, and is no part of the row
 * @param exactText the table's column holds Postgres' text of the near values of the source's
 *     column. Another binding of the same name and id has the values.
 */
public record ColumnBinding(
    String name,
    int id,
    DataType type,
    @Nullable String override,
    @Nullable String column,
    @Nullable String formerly,
    boolean live,
    @Nullable String stored,
    boolean pending,
    boolean ofOperation,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean exactText) {

  public static ColumnBinding of(Column source, @Nullable String column) {
    return new ColumnBinding(
        source.name(),
        source.id(),
        source.type(),
        source.override(),
        column,
        null,
        true,
        null,
        false,
        source.tie() == Column.Tie.OPERATION,
        false);
  }

  public ColumnBinding at(@Nullable String newColumn, @Nullable String oldColumn) {
    return new ColumnBinding(
        name,
        id,
        type,
        override,
        newColumn,
        oldColumn,
        live,
        stored,
        pending,
        ofOperation,
        exactText);
  }

  public ColumnBinding storedAs(ColumnType columnType) {
    return new ColumnBinding(
        name,
        id,
        type,
        override,
        column,
        formerly,
        live,
        columnType.toString(),
        pending,
        ofOperation,
        exactText);
  }

  public ColumnBinding awaitingBackfill(boolean awaits) {
    return new ColumnBinding(
        name, id, type, override, column, formerly, live, stored, awaits, ofOperation, exactText);
  }

  public ColumnBinding withoutId() {
    return new ColumnBinding(
        name, 0, type, override, column, formerly, live, stored, pending, ofOperation, exactText);
  }

  public ColumnBinding retired() {
    return new ColumnBinding(
        name, id, type, override, column, formerly, false, stored, false, ofOperation, exactText);
  }

  /** The binding for the exact text beside this column. */
  public ColumnBinding forExactText() {
    return new ColumnBinding(name, id, type, null, null, null, live, null, pending, false, true);
  }

  /** Whether the view has this column. A system column only completes the key. */
  public boolean isShown() {
    return live && !pending && id >= 0;
  }

  /** This binding as it stands in the table now. */
  public ColumnBinding in(ClickHouseTable table) {
    ClickHouseTable.Column tableColumn = table.column(column);
    if (tableColumn == null) {
      tableColumn = table.column(formerly);
    }
    return at(tableColumn == null ? null : tableColumn.name(), null);
  }
}
