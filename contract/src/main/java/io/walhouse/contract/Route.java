package io.walhouse.contract;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the mapper sends a shape's rows, and how they are kept there.
 *
 * @param database null for the sink's own
 * @param table null for {@link TableName#defaultDestination}
 * @param source the value of {@code _source} in a destination that several sources may share; null
 *     when the destination has one source
 * @param scripted a script chose the destination. With no table, a control event is meant for every
 *     destination that the script has written for this source.
 * @param append keep every change, not the current rows
 * @param keepDeleted ignore deletes, truncates and sweeps
 * @param orderBy columns that lead the sorting key of a table that the sink creates
 * @param partitionBy a ClickHouse expression
 */
public record Route(
    @Nullable String database,
    @Nullable String table,
    @Nullable String source,
    boolean scripted,
    boolean append,
    boolean keepDeleted,
    List<String> orderBy,
    @Nullable String partitionBy) {

  /** The route of a table that no mapper has seen. */
  public static final Route DEFAULT =
      new Route(null, null, null, false, false, false, List.of(), null);

  public Route {
    orderBy = List.copyOf(orderBy);
  }
}
