package io.walhouse.sink.state;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Change;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What the sink remembers about one source of one table. Format 1 ends with {@code columns}.
 *
 * @param begins the versions of the latest BEGINs
 * @param since when the sink first met a user's table that had rows, in seconds; else 0
 * @param key the source's names for the columns of its key
 * @param constants in a user's table, the values that this source's rows may have in each column
 *     that the mapper fills with a constant, as SQL
 * @param unfinished the statements that a rebuild has yet to run
 */
public record SourceState(
    ClickHouseTableName target,
    TableOrigin origin,
    Route route,
    History history,
    List<String> begins,
    long since,
    List<ColumnBinding> columns,
    List<String> key,
    Map<String, List<String>> constants,
    AppliedPosition progress,
    List<String> unfinished) {
  private static final int BEGINS_KEPT = 100;

  public SourceState {
    key = requireNonNullElse(key, List.of());
    constants = requireNonNullElse(constants, Map.of());
    progress = requireNonNullElse(progress, AppliedPosition.NONE);
    unfinished = requireNonNullElse(unfinished, List.of());
  }

  /** Whether the table has had every change since a BEGIN. */
  public enum History {
    UNKNOWN,
    COMPLETE,
    /** It has not, and that has been reported. */
    INCOMPLETE
  }

  public static SourceState fresh(ClickHouseTableName target, Shape shape, long since) {
    return new SourceState(
        target,
        shape.origin(),
        shape.route(),
        History.UNKNOWN,
        List.of(),
        since,
        List.of(),
        shape.key(),
        Map.of(),
        AppliedPosition.NONE,
        List.of());
  }

  public SourceState following(ClickHouseTableName name, Shape shape) {
    return new SourceState(
        name,
        shape.origin(),
        shape.route(),
        history,
        begins,
        since,
        columns,
        shape.key(),
        constants,
        progress,
        unfinished);
  }

  public SourceState with(List<ColumnBinding> bindings) {
    return new SourceState(
        target,
        origin,
        route,
        history,
        begins,
        since,
        bindings,
        key,
        constants,
        progress,
        unfinished);
  }

  public SourceState with(History other) {
    return new SourceState(
        target, origin, route, other, begins, since, columns, key, constants, progress, unfinished);
  }

  public SourceState with(AppliedPosition other) {
    return new SourceState(
        target, origin, route, history, begins, since, columns, key, constants, other, unfinished);
  }

  SourceState withConstants(Map<String, List<String>> other) {
    return new SourceState(
        target, origin, route, history, begins, since, columns, key, other, progress, unfinished);
  }

  public SourceState withUnfinished(List<String> statements) {
    return new SourceState(
        target,
        origin,
        route,
        history,
        begins,
        since,
        columns,
        key,
        constants,
        progress,
        statements);
  }

  /** The state after changes were missed. A gap that has been reported stays reported. */
  public SourceState doubted() {
    return history == History.COMPLETE ? with(History.UNKNOWN) : this;
  }

  /** Whether this BEGIN, or a later one, has been taken before. */
  public boolean hasTaken(Change begin) {
    return begins.contains(begin.version().toString())
        || begin.commit().micros() < progress.begunMicros();
  }

  public SourceState begun(Change begin) {
    List<String> latest =
        Stream.concat(Stream.of(begin.version().toString()), begins.stream())
            .distinct()
            .limit(BEGINS_KEPT)
            .toList();
    AppliedPosition next =
        progress.begun(Math.max(begin.commit().micros(), progress.begunMicros()));
    return new SourceState(
        target,
        origin,
        route,
        History.COMPLETE,
        latest,
        since,
        columns,
        key,
        constants,
        history == History.INCOMPLETE ? next.awaitingBackfill(false) : next,
        unfinished);
  }

  /**
   * The state after a whole backfill: every column has its values, and each constant has only its
   * latest value.
   */
  public SourceState swept(RowVersion version) {
    Map<String, List<String>> last = new TreeMap<>(constants);
    last.replaceAll((column, values) -> values.subList(0, 1));
    return with(progress.swept(version))
        .with(columns.stream().map(binding -> binding.awaitingBackfill(false)).toList())
        .withConstants(last);
  }

  /** The bindings of the table's columns that the source fills. */
  public List<ColumnBinding> filling(ClickHouseTable table) {
    return columns.stream()
        .filter(
            binding -> {
              ClickHouseTable.Column tableColumn = table.column(binding.column());
              return binding.live() && tableColumn != null && tableColumn.writable();
            })
        .toList();
  }

  /** The table's columns that the source fills. */
  public Set<String> filled() {
    return columns.stream()
        .filter(ColumnBinding::live)
        .map(ColumnBinding::column)
        .filter(Objects::nonNull)
        .collect(toSet());
  }

  /** The table's columns for some of the source's, as far as it has them. */
  public List<String> columnsOf(List<String> names) {
    return names.stream()
        .flatMap(
            name ->
                columns.stream().filter(binding -> binding.live() && binding.name().equals(name)))
        .filter(binding -> !binding.exactText())
        .map(ColumnBinding::column)
        .filter(Objects::nonNull)
        .toList();
  }

  /** The table's columns for the key. Empty unless it has all of them. */
  public List<String> keyColumns() {
    List<String> stored = columnsOf(key);
    return stored.size() == key.size() ? stored : List.of();
  }

  public boolean isOfPipeline(TableOrigin other) {
    return origin.server().equals(other.server()) && origin.database().equals(other.database());
  }

  /** A table stays the same source when it is renamed, and when it is created anew. */
  boolean isOf(TableOrigin other) {
    return isOfPipeline(other)
        && (origin.table().equals(other.table())
            || (origin.id() != 0 && origin.id() == other.id()));
  }
}
