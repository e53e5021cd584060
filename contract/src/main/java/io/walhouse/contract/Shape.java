package io.walhouse.contract;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is known about the rows of a table. Every change carries its shape, so neither
 * the mapper nor the sink needs an earlier record to understand it. Producers reuse one instance,
 * and consumers may cache by identity.
 *
 * @param key names of the key's columns, in order; empty unless the identity has a key
 * @param revision null in records of other sources, and in those of format 1
 */
public record Shape(
    TableOrigin origin,
    List<Column> columns,
    List<String> key,
    RowIdentity identity,
    Route route,
    @Nullable ShapeRevision revision) {
  public Shape {
    columns = List.copyOf(columns);
    key = List.copyOf(key);
  }

  public Shape(
      TableOrigin origin,
      List<Column> columns,
      List<String> key,
      RowIdentity identity,
      Route route) {
    this(origin, columns, key, identity, route, null);
  }

  /** The position of a column, or -1. */
  public int indexOf(String name) {
    for (int i = 0; i < columns.size(); i++) {
      if (columns.get(i).name().equals(name)) {
        return i;
      }
    }
    return -1;
  }

  public int[] keyIndexes() {
    return key.stream().mapToInt(this::indexOf).toArray();
  }

  /** The columns that an update may leave out of the WAL, because their values can be large. */
  public List<Column> omissibleColumns() {
    return identity == RowIdentity.KEY
        ? columns.stream()
            .filter(column -> column.type().mayBeLarge() && !key.contains(column.name()))
            .toList()
        : List.of();
  }

  /** Why this table's history cannot begin without a copy of its rows. Null if it can. */
  public @Nullable ActionableException problemWithoutCopy() {
    return !route.keepsHistory() || omissibleColumns().isEmpty()
        ? null
        : new ActionableException(
            "The history of %s would begin without its existing rows, so the large values that an update leaves out of the WAL would be unknown."
                .formatted(origin.table()),
            "Run ALTER TABLE %s REPLICA IDENTITY FULL in Postgres, or use snapshot.mode=initial."
                .formatted(origin.table().quoted()));
  }

  public Shape with(Route other) {
    return new Shape(origin, columns, key, identity, other, revision);
  }

  public Shape with(List<Column> others) {
    return new Shape(origin, others, key, identity, route, revision);
  }
}
