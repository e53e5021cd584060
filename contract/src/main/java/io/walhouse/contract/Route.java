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
 * @param sharedIn null unless the destination is shared only if the sink's own database is one of
 *     these, as with {@code orders} and {@code analytics.orders}
 * @param mapping changes when the mapper would give the rows other values; null without a mapper
 * @param problem null unless the mapper's entry does not fit the table. The rows then have only the
 *     columns that could be mapped, and the sink holds them until a shape without a problem
 *     follows.
 */
public record Route(
    @Nullable String database,
    @Nullable String table,
    @Nullable String source,
    boolean scripted,
    boolean append,
    boolean keepDeleted,
    List<String> orderBy,
    @Nullable String partitionBy,
    @Nullable List<String> sharedIn,
    @Nullable String mapping,
    @Nullable Problem problem) {

  /** Why a mapper's entry does not fit its table, and what to do. Both are whole sentences. */
  public record Problem(String what, String fix) {}

  /** The route of a table that no mapper has seen. */
  public static final Route DEFAULT =
      new Route(null, null, null, false, false, false, List.of(), null);

  public Route {
    orderBy = List.copyOf(orderBy);
  }

  public Route(
      @Nullable String database,
      @Nullable String table,
      @Nullable String source,
      boolean scripted,
      boolean append,
      boolean keepDeleted,
      List<String> orderBy,
      @Nullable String partitionBy) {
    this(
        database,
        table,
        source,
        scripted,
        append,
        keepDeleted,
        orderBy,
        partitionBy,
        null,
        null,
        null);
  }

  public Route with(@Nullable Problem other) {
    return new Route(
        database,
        table,
        source,
        scripted,
        append,
        keepDeleted,
        orderBy,
        partitionBy,
        sharedIn,
        mapping,
        other);
  }

  /** The {@code source} for a sink with this default database. */
  public @Nullable String sourceIn(String sinkDatabase) {
    return sharedIn == null || sharedIn.contains(sinkDatabase) ? source : null;
  }

  /** Whether the destination holds rows that the source could not send again. */
  public boolean keepsHistory() {
    return append || keepDeleted;
  }
}
