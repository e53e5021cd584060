package io.walhouse.sink.table;

import io.walhouse.contract.Kind;
import io.walhouse.contract.Shape;

/**
 * How far a table may follow its source's schema.
 *
 * @param ours Walhouse created the table. The columns of any other are never dropped or retyped.
 * @param additive a shape that lacks a column proves nothing: other sources write here, or this one
 *     sends no copy after a change or no schema. Columns are only added or widened.
 * @param history the table holds rows that the source cannot send again
 */
record Policy(boolean ours, boolean additive, boolean history) {

  static Policy of(Claim claim, Shape shape, boolean ordered, boolean becomesShared) {
    Table table = claim.table();
    return new Policy(
        table.isOurs(),
        !ordered
            || shape.columns().stream().anyMatch(column -> column.type().kind() == Kind.UNTYPED)
            || shape.route().scripted()
            || claim.isShared()
            || becomesShared,
        shape.route().keepDeleted()
            || (table.design() != null && table.design().mode() == Mode.LOG));
  }

  /** Whether values may be destroyed, since a copy will bring back those that matter. */
  boolean mirrors() {
    return ours && !additive && !history;
  }
}
