package io.walhouse.transforms;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a mapper file. At most one of {@code remap}, {@code exclude} and {@code script} is
 * given.
 *
 * @param remap in the order of the file, without the columns that are left to their default
 */
record MapperEntry(
    MapperLocation location,
    MapperTableName source,
    @Nullable MapperTableName destination,
    @Nullable Map<String, RemapExpression> remap,
    List<String> exclude,
    @Nullable Script script,
    Map<String, String> types,
    List<String> orderBy,
    @Nullable String partitionBy,
    boolean append,
    boolean keepDeleted) {

  /** Where the table's rows go, unless a script decides. */
  MapperTableName destinationOf(TableName table) {
    if (destination != null) {
      return destination;
    }
    return new MapperTableName(
        null, source.qualifier() == null ? table.name() : table.defaultDestination());
  }

  /** Where the rows go while the table has the name that the entry gives it. */
  MapperTableName declaredDestination() {
    return destinationOf(
        new TableName(source.qualifier() == null ? "" : source.qualifier(), source.table()));
  }

  boolean reads(String column) {
    return remap == null
        ? !exclude.contains(column)
        : remap.values().stream().anyMatch(value -> value.columns().contains(column));
  }

  boolean keepsHistory() {
    return append || keepDeleted;
  }

  /** For an entry that cannot take a column's value from the key's previous version. */
  ActionableException needsWholeRows(Shape source, String why) {
    return location.problem(
        "it keeps history, but "
            + why
            + ", and the WAL of "
            + source.origin().table()
            + " lacks the large values that an update leaves alone",
        "Run: ALTER TABLE "
            + source.origin().table().quoted()
            + " REPLICA IDENTITY FULL; and the same for each partition.");
  }
}
