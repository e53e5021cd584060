package io.walhouse.transforms.script;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a script is given: one change of one row, with plain Java values by column name.
 *
 * @param values the new row, or the old one of a delete. Unless the table has {@code REPLICA
 *     IDENTITY FULL}, a delete holds null in every column outside the key.
 * @param before the old row of an update where the source sends it; else empty
 * @param key the names of the table's key columns; empty when it has none
 */
public record RowChange(
    Operation op,
    String schema,
    String table,
    Map<String, @Nullable Object> values,
    Map<String, @Nullable Object> before,
    List<String> key) {

  /** What happened to the row. */
  public enum Operation {
    /** It was read by a backfill of the table. */
    READ,
    INSERT,
    UPDATE,
    DELETE
  }

  /** The value of a column, or null for NULL. A column that the row lacks is an error. */
  public @Nullable Object get(String column) {
    if (!values.containsKey(column)) {
      throw new IllegalArgumentException(table + " has no column " + column);
    }
    return values.get(column);
  }
}
