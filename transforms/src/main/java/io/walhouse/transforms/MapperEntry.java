package io.walhouse.transforms;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import java.util.LinkedHashMap;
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

  /** Whether this is the entry {@code *}, for the tables that no other entry names. */
  boolean isCatchAll() {
    return source.equals(MapperTableName.ALL);
  }

  /** Whether it leaves a table as it would be without a mapper. */
  boolean changesNothing() {
    return isCatchAll() && !keepsHistory();
  }

  /**
   * This entry with today's names for the columns that have been renamed. A dropped column needs no
   * exclusion and no type any more. It stays in {@code remap} and {@code order_by}, where the user
   * must decide what takes its place.
   */
  MapperEntry following(FormerColumns columns) {
    if (remap != null) {
      Map<String, RemapExpression> renamed = new LinkedHashMap<>();
      remap.forEach((name, value) -> renamed.put(name, value.renamed(columns::nameToday)));
      return new MapperEntry(
          location,
          source,
          destination,
          renamed,
          exclude,
          script,
          types,
          orderBy,
          partitionBy,
          append,
          keepDeleted);
    }
    Map<String, String> keptTypes = new LinkedHashMap<>();
    types.forEach(
        (name, type) -> {
          if (!columns.wasDropped(name)) {
            keptTypes.put(columns.nameToday(name), type);
          }
        });
    List<String> excluded =
        exclude.stream().filter(name -> !columns.wasDropped(name)).map(columns::nameToday).toList();
    return new MapperEntry(
        location,
        source,
        destination,
        null,
        excluded,
        script,
        keptTypes,
        orderBy.stream().map(columns::nameToday).toList(),
        partitionBy,
        append,
        keepDeleted);
  }

  /** Where the table's rows go, unless a script decides. */
  MapperTableName destinationOf(TableName table) {
    if (destination != null) {
      return destination;
    }
    return new MapperTableName(
        null,
        source.qualifier() == null && !isCatchAll() ? table.name() : table.defaultDestination());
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
    return location
        .problem(
            "it keeps history, but "
                + why
                + ", and the WAL of "
                + source.origin().table()
                + " lacks the large values that an update leaves alone",
            "Run in Postgres: " + source.fullIdentitySql() + ";")
        .withScript(ActionableException.Server.POSTGRES, source.fullIdentitySql());
  }
}
