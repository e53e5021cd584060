package io.walhouse.sink.table;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.quoteAll;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.state.MetadataColumns;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.state.VersionKind;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Removes a source's rows below a version, for a TRUNCATE or at the end of a backfill. Rows that
 * Walhouse did not write stay: they may be the user's only archive.
 */
final class StaleRowSweep {
  private final ClickHouseClient server;
  private final ClickHouseTable table;
  private final SourceState state;
  private final MetadataColumns metadata;
  private final TableSource tableSource;

  StaleRowSweep(ClickHouseClient server, TableSource tableSource) {
    this.server = server;
    this.tableSource = tableSource;
    table = tableSource.table();
    state = tableSource.state();
    metadata = tableSource.metadata();
  }

  /**
   * Returns a warning if the table does not show which rows should go.
   *
   * @param beforeRemoval runs only if there are any
   */
  Optional<String> run(Op op, RowVersion version, Runnable beforeRemoval) {
    if (metadata.mode() == TableMode.LOG || state.route().keepDeleted()) {
      return Optional.empty();
    }
    boolean truncate = op == Op.TRUNCATE;
    boolean apart = !tableSource.mixesSources();
    if (truncate && !apart) {
      throw new ActionableException(
          "%s was truncated, and %s does not show which of its rows came from there."
              .formatted(state.origin().table(), table.name()),
          "Delete those rows, and run ALTER TABLE %s ADD COLUMN _source LowCardinality(String)."
              .formatted(table.name().quoted()));
    }
    if (!apart) {
      sweptByAll(version)
          .flatMap(all -> staleRows(false, all))
          .ifPresent(condition -> remove(condition, beforeRemoval));
    }
    Optional<String> staleRows = apart ? staleRows(truncate, version) : Optional.empty();
    staleRows.ifPresent(condition -> remove(condition + tableSource.scope(), beforeRemoval));
    return staleRows.isPresent()
        ? Optional.empty()
        : Optional.of(
            "The table does not show which rows are left over after a %s of %s, so some may stay. Give it a version column, and if it is shared a column _source."
                .formatted(truncate ? "TRUNCATE" : "copy", state.origin().table()));
  }

  /**
   * A row from before the last backfill of every source is stale, whichever source it came from.
   */
  private Optional<RowVersion> sweptByAll(RowVersion version) {
    Collection<SourceState> others = tableSource.others().values();
    return others.isEmpty()
            || !others.stream()
                .allMatch(
                    other -> other.isOfPipeline(state.origin()) && !other.route().keepDeleted())
        ? Optional.empty()
        : Stream.concat(Stream.of(version), others.stream().map(other -> other.progress().swept()))
            .min(Comparator.naturalOrder());
  }

  /**
   * The condition for the rows to remove. A TRUNCATE follows all rows so far, so it needs no
   * version column.
   */
  private Optional<String> staleRows(boolean truncate, RowVersion version) {
    String column = metadata.version() == null ? "" : quote(metadata.version().name());
    return switch (metadata.versionKind()) {
      case FULL ->
          Optional.of(written() + " AND " + column + " < " + ClickHouseSql.version(version));
      case SHORT ->
          Optional.of(
              written()
                  + " AND "
                  + column
                  + (truncate ? " <= " : " < ")
                  + VersionKind.shorten(version));
      case CLOCK, OTHER -> {
        boolean allOurs = metadata.versionKind() == VersionKind.CLOCK || state.since() == 0;
        yield Optional.ofNullable(metadata.sequence())
            .map(
                hidden ->
                    written()
                        + " AND "
                        + quote(hidden.name())
                        + " < "
                        + ClickHouseSql.version(version))
            // A backfill that began before the column was there has written rows without a version.
            .filter(any -> truncate || state.progress().begunMicros() != 0)
            .or(() -> Optional.of(written()).filter(any -> truncate && allOurs));
      }
    };
  }

  /** The condition for rows that Walhouse wrote. */
  private String written() {
    String column = metadata.version() == null ? "" : quote(metadata.version().name());
    return switch (metadata.versionKind()) {
      case FULL -> column + " > 0";
      case SHORT -> column + " >= " + VersionKind.SHORT_FLOOR;
      case CLOCK -> column + " >= toDateTime(" + state.since() + ")";
      case OTHER ->
          state.since() == 0 || metadata.sequence() == null
              ? "1"
              : quote(metadata.sequence().name()) + " > 0";
    };
  }

  private void remove(String condition, Runnable beforeRemoval) {
    String name = table.name().quoted();
    if (!server.exists("SELECT 1 FROM " + name + " WHERE " + condition)) {
      return;
    }
    beforeRemoval.run();
    if (table.shards() != null
        && metadata.deleted() != null
        && metadata.versionKind().isWritten()) {
      writeTombstones(condition, metadata.deleted().name());
      return;
    }
    DdlStatements ddl = new DdlStatements(server);
    if (state.since() != 0) {
      // Deleting our row would uncover an older row that another tool wrote.
      String key =
          quoteAll(
              table.columns().stream()
                  .filter(ClickHouseTable.Column::sorts)
                  .map(ClickHouseTable.Column::name)
                  .toList());
      String stored = table.shards() == null ? name : table.shards().local().quoted();
      server.execute(
          ddl.delete(
              table,
              "NOT (%s) AND (%s) IN (SELECT %s FROM %s WHERE %s)"
                  .formatted(written(), key, key, stored, condition)));
    }
    server.execute(ddl.delete(table, condition));
  }

  /**
   * Tombstones reach every shard without distributed DDL. Of equal versions, the later one wins.
   */
  private void writeTombstones(String condition, String deleted) {
    String columns =
        quoteAll(
            table.columns().stream()
                .filter(ClickHouseTable.Column::writable)
                .map(ClickHouseTable.Column::name)
                .filter(column -> !column.equals(deleted))
                .toList());
    String name = table.name().quoted();
    server.execute(
        "INSERT INTO %s (%s, %s) SELECT %s, 1 FROM %s FINAL WHERE %s"
            .formatted(name, columns, quote(deleted), columns, name, condition));
  }

  /** The highest epoch among this source's rows after a version, or 0 if there are none. */
  int epochAbove(RowVersion version) {
    ClickHouseTable.Column column = metadata.version();
    if (column == null || !metadata.versionKind().isWritten() || tableSource.mixesSources()) {
      return 0;
    }
    boolean full = metadata.versionKind() == VersionKind.FULL;
    String highest =
        server
            .query(
                "SELECT ifNull(max(%1$s), 0) FROM %2$s WHERE %1$s > %3$s%4$s"
                    .formatted(
                        quote(column.name()),
                        table.name().quoted(),
                        full ? ClickHouseSql.version(version) : VersionKind.shorten(version),
                        tableSource.scope()))
            .get(0)
            .get(0);
    return highest.equals("0")
        ? 0
        : Math.max(
            1,
            full
                ? RowVersion.parse(highest).epoch()
                : VersionKind.epochOf(new BigInteger(highest).longValue()));
  }
}
