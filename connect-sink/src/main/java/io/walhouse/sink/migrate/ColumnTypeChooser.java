package io.walhouse.sink.migrate;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.TypeMapping;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides the type that a column of our table needs for a source's column.
 *
 * @param backfillFollows the source will send all its rows again
 */
record ColumnTypeChooser(
    ClickHouseClient server,
    ClickHouseTable table,
    Shape shape,
    SchemaPolicy policy,
    boolean backfillFollows,
    Consumer<String> warnings) {

  /**
   * Empty when the stored values cannot be kept. The type changes only when the source's type or
   * its override does, and never narrows, so a replay of an older shape takes nothing away.
   */
  Optional<ColumnType> of(
      ClickHouseTable.Column tableColumn, Column column, @Nullable ColumnBinding known) {
    ColumnType kept = tableColumn.type().orNull(policy.ours() && column.nullable());
    // A column keeps its nesting, since Postgres converts no value when it declares another.
    boolean sameValues = known != null && known.type().hasSameValues(column.type());
    boolean unchanged =
        known != null
            && sameValues
            && (column.override() == null || column.override().equals(known.override()));
    if (unchanged || !policy.ours() || column.lacksType()) {
      return Optional.of(kept);
    }
    ColumnType wanted = TypeMapping.of(column).orNull(kept.nullable());
    if (known == null && column.override() == null && kept.is("Array") && wanted.is("Array")) {
      wanted = wanted.innermost().inArrays(kept.arrayDepth());
    }
    Optional<ColumnType> common = TypeMapping.common(kept, wanted);
    StoredValues stored = new StoredValues(server, table, tableColumn);
    if (column.override() != null
        && (common.equals(Optional.of(wanted)) || stored.convertTo(wanted))) {
      return Optional.of(wanted);
    }
    if (column.override() != null && (known == null || sameValues)) {
      boolean misfit = stored.haveLiveMisfit(wanted);
      if (!misfit && backfillFollows && !policy.additive()) {
        return Optional.empty();
      }
      warnings.accept(
          (misfit
                  ? "Column %s stays %s, since not all of its values fit %s."
                  : "Column %s stays %s, since ClickHouse cannot convert it to %s, and no backfill can replace all its values. To get that type, give the entry a new dest_table.")
              .formatted(tableColumn.name(), tableColumn.type(), wanted));
      return Optional.of(kept);
    }
    if (common.isPresent() || !policy.additive()) {
      return common;
    }
    if (kept.is("String")) {
      return Optional.of(kept);
    }
    throw new ActionableException(
        "Column %s of %s needs the type %s, but %s holds it as %s."
            .formatted(
                column.name(), shape.origin().table(), wanted, table.name(), tableColumn.type()),
        "Give it a type that holds both under \"types\" in the mapper, such as String.");
  }
}
