package io.walhouse.sink.state;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseSql;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One source of a destination table, with its stored state.
 *
 * @param source the key of its state, and the value of {@code _source}; empty for a table's only
 *     source
 * @param known whether the state has been stored before
 * @param others the table's other sources, by their keys
 */
public record TableSource(
    ClickHouseTable table,
    String source,
    SourceState state,
    boolean known,
    Map<String, SourceState> others) {

  public TableSource with(SourceState next) {
    return new TableSource(table, source, next, known, others);
  }

  public MetadataColumns metadata() {
    return MetadataColumns.of(table, state, source);
  }

  /** This source's state first. */
  public Stream<SourceState> states() {
    return Stream.concat(Stream.of(state), others.values().stream());
  }

  public boolean isShared() {
    return !source.isEmpty() || !others.isEmpty();
  }

  /** Whether some source waits for a backfill, and the view must stay as it was until then. */
  public boolean isFrozen() {
    return states().anyMatch(any -> any.progress().frozen());
  }

  /** Whether the table is shared, and does not show which source a row came from. */
  public boolean mixesSources() {
    return isShared()
        && metadata().source() == null
        && !isUnlabelledAmongLabelled()
        && (constants().isEmpty()
            || !others.values().stream().allMatch(other -> differs(other, tableColumn -> true)));
  }

  /** The SQL to append to a condition, so that it matches only this source's rows. */
  public String scope() {
    if (metadata().source() != null) {
      return " AND " + TableDesign.SOURCE + " = " + literal(source);
    }
    if (isUnlabelledAmongLabelled()) {
      return others.keySet().stream()
          .map(ClickHouseSql::literal)
          .collect(
              joining(", ", " AND ifNull(toString(" + TableDesign.SOURCE + "), '') NOT IN (", ")"));
    }
    return constants().stream()
        .map(
            column ->
                " AND "
                    + quote(column)
                    + " IN ("
                    + String.join(", ", requireNonNull(state.constants().get(column)))
                    + ")")
        .collect(joining());
  }

  /** The first source of a user's table leaves {@code _source} to the server. */
  private boolean isUnlabelledAmongLabelled() {
    return !table.isOurs()
        && source.isEmpty()
        && !others.isEmpty()
        && MetadataColumns.isText(table.column(TableDesign.SOURCE));
  }

  /** The constant columns by which this source's rows are found. */
  public List<String> constants() {
    return table.columns().stream()
        .filter(tableColumn -> state.constants().containsKey(tableColumn.name()))
        .filter(
            tableColumn ->
                tableColumn.sorts()
                    || others.values().stream()
                        .anyMatch(other -> differs(other, tableColumn::equals)))
        .map(ClickHouseTable.Column::name)
        .toList();
  }

  /** Whether one of some columns has a constant for both sources, and not the same. */
  boolean differs(SourceState other, Predicate<ClickHouseTable.Column> columns) {
    return table.columns().stream()
        .filter(columns)
        .anyMatch(
            tableColumn -> {
              List<String> own = state.constants().get(tableColumn.name());
              List<String> theirs = other.constants().get(tableColumn.name());
              return own != null && theirs != null && Collections.disjoint(own, theirs);
            });
  }

  /**
   * The name of a helper table for this source. It stays the same when the destination is rebuilt.
   */
  public ClickHouseTableName companion(String purpose) {
    TableOrigin origin = state.origin();
    String entry = requireNonNullElse(state.route().source(), "").replaceFirst("^[^#]*", "");
    return new ClickHouseTableName(
        table.name().database(),
        "_walhouse_"
            + purpose
            + "_"
            + ClickHouseSql.digest(
                table.name().table(), origin.server(), origin.database(), origin.table(), entry));
  }

  /**
   * Whether each backfilled row would add a row here, so that a backfill is staged and compared.
   */
  public boolean needsStaging() {
    MetadataColumns metadata = metadata();
    boolean accumulates =
        metadata.mode() == TableMode.LOG
            || (metadata.mode() == TableMode.DELTAS && state.route().keepDeleted());
    return accumulates && metadata.sequence() != null && !mixesSources();
  }
}
