package io.walhouse.sink.migrate;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;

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

/** Decides the type that a column of our table needs for a source's column. */
record ColumnTypeChooser(
    ClickHouseClient server,
    ClickHouseTable table,
    Shape shape,
    SchemaPolicy policy,
    Consumer<String> warnings) {

  /**
   * Empty when the stored values cannot be kept. The type changes only when the source's type or
   * its override does, and never narrows, so a replay of an older shape takes nothing away.
   */
  Optional<ColumnType> of(
      ClickHouseTable.Column tableColumn, Column column, @Nullable ColumnBinding known) {
    ColumnType kept = tableColumn.type().orNull(policy.ours() && column.nullable());
    boolean unchanged =
        known != null
            && known.type().equals(column.type())
            && (column.override() == null || column.override().equals(known.override()));
    if (unchanged || !policy.ours() || column.lacksType()) {
      return Optional.of(kept);
    }
    ColumnType wanted = TypeMapping.of(column).orNull(kept.nullable());
    Optional<ColumnType> common = TypeMapping.common(kept, wanted);
    if (column.override() != null
        && (common.equals(Optional.of(wanted)) || converts(tableColumn, wanted))) {
      return Optional.of(wanted);
    }
    if (column.override() != null && (known == null || known.type().equals(column.type()))) {
      warnings.accept(
          "Column %s stays %s, since not all of its values fit %s."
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

  private boolean converts(ClickHouseTable.Column tableColumn, ColumnType wanted) {
    if (wanted.is("String")) {
      return true;
    }
    String rows =
        "SELECT 1 FROM "
            + table.name().quoted()
            + " WHERE "
            + quote(tableColumn.name())
            + " IS NOT NULL";
    if (tableColumn.type().isCollection() || wanted.isCollection() || wanted.is("JSON")) {
      return !server.exists(rows);
    }
    String back =
        "accurateCastOrNull(accurateCastOrNull(%s, %s), %s)"
            .formatted(
                quote(tableColumn.name()),
                literal(wanted.bare().toString()),
                literal(tableColumn.type().bare().toString()));
    return !server.exists(
        rows + " AND NOT ifNull(" + back + " = " + quote(tableColumn.name()) + ", 0)");
  }
}
