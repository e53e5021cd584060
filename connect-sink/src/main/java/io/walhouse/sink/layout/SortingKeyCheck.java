package io.walhouse.sink.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.state.MetadataColumns;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.VersionKind;
import io.walhouse.sink.types.TypeExpression;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Checks that a change will replace the row that it should. ClickHouse replaces rows by the sorting
 * key, and only within a partition and a shard. So all three must follow from the source's key or
 * from the old row.
 */
final class SortingKeyCheck {
  private final Shape shape;
  private final ClickHouseTable table;
  private final MetadataColumns metadata;

  /** The table's columns that the source fills, also those that a tombstone's shape lacks. */
  private final Set<String> filled;

  private final Set<String> key;
  private final Set<String> sorting;

  /**
   * The filled columns that never change for one key: the key's own, constants, and templates of
   * the key.
   */
  private final Set<String> steady;

  /** The templates among them that are different for every key. */
  private final Set<String> spelling;

  SortingKeyCheck(Shape shape, ClickHouseTable table, MetadataColumns metadata, SourceState state) {
    this.shape = shape;
    this.table = table;
    this.metadata = metadata;
    filled =
        state.filled().stream()
            .filter(column -> requireNonNull(table.column(column)).writable())
            .collect(toSet());
    key = state.columnsOf(shape.key()).stream().filter(filled::contains).collect(toSet());
    sorting = inputs(ClickHouseTable.Column::sorts);
    spelling = tied(state, Column.Tie.SPELLS_KEY);
    steady =
        Stream.of(
                key,
                spelling,
                tied(state, Column.Tie.FOLLOWS_KEY),
                tied(state, Column.Tie.CONSTANT))
            .flatMap(Set::stream)
            .collect(toSet());
  }

  private Set<String> tied(SourceState state, Column.Tie tie) {
    return Set.copyOf(
        state.columnsOf(
            shape.columns().stream()
                .filter(column -> column.tie() == tie)
                .map(Column::name)
                .toList()));
  }

  /** The filled columns that decide a row's sorting key, partition or shard. */
  Set<String> columns() {
    if (metadata.mode() != TableMode.CURRENT) {
      return Set.of();
    }
    checkVersion();
    checkIdentity();
    Set<String> columns = new LinkedHashSet<>(key);
    columns.addAll(sorting);
    columns.addAll(inputs(ClickHouseTable.Column::partitions));
    columns.addAll(sharding());
    if (shape.identity() == RowIdentity.KEY && !steady.containsAll(columns)) {
      columns.removeAll(steady);
      TableName source = shape.origin().table();
      throw new SourceFixRequiredException(
              "%s is sorted, partitioned or sharded by %s, outside the key of %s, so updates and deletes would leave old rows behind."
                  .formatted(table.name(), String.join(", ", columns), source),
              "Use the key's columns alone, or run in Postgres: " + shape.fullIdentitySql() + ";")
          .withScript(ActionableException.Server.POSTGRES, shape.fullIdentitySql());
    }
    return columns;
  }

  TableLayout.Removal removal() {
    if (metadata.mode() == TableMode.LOG) {
      return metadata.op() != null || metadata.deleted() != null
          ? TableLayout.Removal.TOMBSTONE
          : TableLayout.Removal.IGNORE;
    }
    if (table.isOurs()) {
      return TableLayout.Removal.TOMBSTONE;
    }
    // A tombstone must outrank its row, in whichever partition, and must not expire before it.
    boolean outranks =
        switch (metadata.versionKind()) {
          case FULL -> true;
          case SHORT, CLOCK -> sorting.containsAll(inputs(ClickHouseTable.Column::partitions));
          case OTHER -> false;
        };
    return metadata.deleted() != null && outranks && !table.has(ClickHouseTable.Trait.EXPIRES)
        ? TableLayout.Removal.TOMBSTONE
        : TableLayout.Removal.ERASE;
  }

  private void checkVersion() {
    ClickHouseTable.Column version = metadata.version();
    if (version != null
        && metadata.versionKind() == VersionKind.OTHER
        && version.fallback().isEmpty()) {
      throw new ActionableException(
          "Nothing can fill the version column %s of %s, of type %s."
              .formatted(version.name(), table.name(), version.type()),
          "Make it a UInt128 or UInt64, or give it a default such as now().");
    }
  }

  private void checkIdentity() {
    String fix = "Sort it by the source's key, or drop it to have Walhouse create it.";
    if (shape.identity() == RowIdentity.WHOLE_ROW) {
      throw new ActionableException(
          "%s has no immediate unique key, and %s would merge its rows."
              .formatted(shape.origin().table(), table.name()),
          "Give the source a primary key, or drop the destination to have Walhouse create it.");
    }
    boolean byKey = key.size() == shape.key().size() && sorting.containsAll(key);
    if (steady.containsAll(sorting) && !byKey && Collections.disjoint(sorting, spelling)) {
      throw new ActionableException(
          "The sorting key of %s does not tell the rows of %s apart."
              .formatted(table.name(), shape.origin().table()),
          fix);
    }
  }

  private Set<String> sharding() {
    ClickHouseTable.Shards shards = table.shards();
    if (shards == null || shards.key().isEmpty()) {
      return Set.of();
    }
    Set<String> named = TypeExpression.identifiers(shards.key());
    if (table.columns().stream().noneMatch(tableColumn -> named.contains(tableColumn.name()))) {
      throw new ActionableException(
          "%s is sharded by %s, so the changes of one row would land on different shards."
              .formatted(table.name(), shards.key()),
          "Shard it by a hash of the key.");
    }
    return inputs(tableColumn -> named.contains(tableColumn.name()));
  }

  /** The filled columns among some, and those from which the server computes the rest. */
  private Set<String> inputs(Predicate<ClickHouseTable.Column> chosen) {
    Set<String> inputs = new LinkedHashSet<>();
    table.columns().stream().filter(chosen).forEach(tableColumn -> addInputs(tableColumn, inputs));
    return inputs;
  }

  private void addInputs(ClickHouseTable.Column tableColumn, Set<String> inputs) {
    if (filled.contains(tableColumn.name())) {
      inputs.add(tableColumn.name());
      return;
    }
    Set<String> named = TypeExpression.identifiers(tableColumn.fallback());
    table.columns().stream()
        .filter(other -> !other.equals(tableColumn) && named.contains(other.name()))
        .forEach(other -> addInputs(other, inputs));
  }
}
