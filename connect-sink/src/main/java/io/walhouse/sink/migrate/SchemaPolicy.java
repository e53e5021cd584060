package io.walhouse.sink.migrate;

import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.state.TableSource;

/**
 * How far a table may follow its source's schema.
 *
 * @param ours Walhouse created the table. The columns of any other are never dropped or retyped.
 * @param additive a shape that lacks a column proves nothing: other sources write here, or this one
 *     sends no copy after a change or no schema. Columns are only added or widened.
 * @param history the table holds rows that the source cannot send again
 */
record SchemaPolicy(boolean ours, boolean additive, boolean history) {

  static SchemaPolicy of(
      TableSource tableSource, Shape shape, boolean ordered, boolean becomesShared) {
    ClickHouseTable table = tableSource.table();
    return new SchemaPolicy(
        table.isOurs(),
        !ordered
            || shape.columns().stream()
                .anyMatch(column -> column.type().kind() == ValueKind.UNTYPED)
            || shape.route().scripted()
            || tableSource.isShared()
            || becomesShared,
        shape.route().keepDeleted()
            || (table.design() != null && table.design().mode() == TableMode.LOG));
  }

  /** Whether values may be destroyed, since a copy will bring back those that matter. */
  boolean mirrors() {
    return ours && !additive && !history;
  }
}
