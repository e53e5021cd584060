package io.walhouse.sink.migrate;

import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.state.TableSource;

/**
 * How far a table may follow its source's schema.
 *
 * @param ours Walhouse created the table. The columns of any other table are never dropped or
 *     retyped.
 * @param additive columns are only added or widened. That is so where a missing column proves
 *     nothing: other sources write to the table, or this one sends no schema, or no backfill after
 *     a schema change.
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

  /**
   * Whether stored values may be removed, since a backfill will bring back those that are needed.
   */
  boolean mirrors() {
    return ours && !additive && !history;
  }
}
