package io.walhouse.contract;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is known about the rows of a table. Every change carries its shape, so neither
 * the mapper nor the sink needs an earlier record to understand it. Producers reuse one instance,
 * and consumers may cache by identity.
 *
 * @param key names of the key's columns, in order; empty unless the identity has a key
 * @param revision null in records of other sources, and in those of format 1
 * @param formerNames the names that columns had before a rename or a drop, each with the column's
 *     id; null if there are none. The mapper follows renames by them, and tells a dropped column
 *     from a misspelt one.
 * @param hasPartitions true for a table with partitions or children, and else null
 */
public record Shape(
    TableOrigin origin,
    List<Column> columns,
    List<String> key,
    RowIdentity identity,
    Route route,
    @Nullable ShapeRevision revision,
    @Nullable Map<String, Integer> formerNames,
    @Nullable Boolean hasPartitions) {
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

  public Shape(
      TableOrigin origin,
      List<Column> columns,
      List<String> key,
      RowIdentity identity,
      Route route,
      @Nullable ShapeRevision revision) {
    this(origin, columns, key, identity, route, revision, null, null);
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
        : ActionableException.fixedInPostgres(
            "The history of %s would begin without its existing rows, so the large values that an update leaves out of the WAL would be unknown."
                .formatted(origin.table()),
            "Use snapshot.mode=initial, or run in Postgres:",
            fullIdentitySql());
  }

  public Shape with(Route other) {
    return new Shape(origin, columns, key, identity, other, revision, formerNames, hasPartitions);
  }

  public Shape with(List<Column> others) {
    return new Shape(origin, others, key, identity, route, revision, formerNames, hasPartitions);
  }

  public Shape with(ShapeRevision other) {
    return new Shape(origin, columns, key, identity, route, other, formerNames, hasPartitions);
  }

  /** The shape that a mapper makes of this one. */
  public Shape mapped(
      List<Column> newColumns, List<String> newKey, RowIdentity newIdentity, Route newRoute) {
    return new Shape(
        origin, newColumns, newKey, newIdentity, newRoute, revision, null, hasPartitions);
  }

  /**
   * The statement that gives the table REPLICA IDENTITY FULL. Postgres does not pass that on to
   * partitions.
   */
  public String fullIdentitySql() {
    String table = origin.table().quoted();
    if (hasPartitions == null) {
      return "ALTER TABLE " + table + " REPLICA IDENTITY FULL";
    }
    String block =
        "DECLARE part regclass; BEGIN FOR part IN WITH RECURSIVE tree(id) AS (SELECT '%s'::regclass::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id) SELECT id FROM tree LOOP EXECUTE format('ALTER TABLE %%s REPLICA IDENTITY FULL', part); END LOOP; END"
            .formatted(table.replace("'", "''"));
    String quote =
        "$"
            + "_"
                .repeat(
                    (int) block.chars().filter(character -> character == '$').count()
                        * table.length())
            + "$";
    return "DO " + quote + block + quote;
  }
}
