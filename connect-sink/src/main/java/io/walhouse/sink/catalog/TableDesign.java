package io.walhouse.sink.catalog;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.Json;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.TypeExpression;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is fixed about a table that Walhouse created. It is stored as the table's comment, which
 * also marks the table as ours. All names are those of the table's own columns.
 *
 * @param walhouse the version of the format
 * @param shared the table has {@code _source}
 */
public record TableDesign(
    int walhouse,
    TableMode mode,
    boolean shared,
    List<String> key,
    List<String> orderBy,
    @Nullable String partitionBy) {
  public static final int FORMAT = 1;

  /** Begins the name of a column that is kept although its source has dropped it. */
  public static final String RETIRED_PREFIX = "_retired_";

  public static final String VERSION = "_version";
  public static final String DELETED = "_deleted";
  public static final String SOURCE = "_source";
  public static final String SIGN = "_sign";
  public static final String OP = "_op";
  public static final Set<String> RESERVED =
      Set.of(VERSION, DELETED, SOURCE, SIGN, OP, "_row_exists", "_block_number", "_block_offset");

  /** Null for the comment of a user's table. */
  static @Nullable TableDesign parse(ClickHouseTableName table, String comment) {
    if (!comment.startsWith("{\"walhouse\":")) {
      return null;
    }
    if (!comment.startsWith("{\"walhouse\":" + FORMAT + ",")) {
      throw new ActionableException(
          table + " was created by a newer Walhouse.", "Run that version.");
    }
    return Json.read(comment, TableDesign.class);
  }

  /**
   * The name under which our tables store a source's column. ClickHouse takes arrays with a dot in
   * their names for one nested table, and demands that they be equally long.
   */
  public static String columnFor(Column column) {
    if (RESERVED.contains(column.name())) {
      return column.name() + "_";
    }
    return column.type().array() ? column.name().replace('.', '_') : column.name();
  }

  /** The name of the column that holds the exact text of another's near values. */
  public static String exactTextOf(String column, Predicate<String> taken) {
    return free(column + "__exact", taken);
  }

  /** The wanted name, with as many underscores after it as it takes. */
  public static String free(String wanted, Predicate<String> taken) {
    return Stream.iterate(wanted, name -> name + "_")
        .filter(taken.negate())
        .findFirst()
        .orElseThrow();
  }

  /** Each delta has a version of its own, so that a replayed one replaces itself. */
  List<String> sortingKey() {
    Set<String> columns = new LinkedHashSet<>(orderBy);
    if (shared) {
      columns.add(SOURCE);
    }
    columns.addAll(
        switch (mode) {
          case CURRENT -> key;
          case DELTAS -> List.of(VERSION, SIGN);
          case LOG -> List.of(VERSION);
        });
    return List.copyOf(columns);
  }

  /** The columns that follow the source's, with their types. */
  public Map<String, ColumnType> marks() {
    Map<String, ColumnType> marks = new LinkedHashMap<>();
    if (shared) {
      marks.put(SOURCE, ColumnType.parse("LowCardinality(String)"));
    }
    marks.put(VERSION, ColumnType.parse("UInt128"));
    switch (mode) {
      case CURRENT -> marks.put(DELETED, ColumnType.parse("UInt8"));
      case DELTAS -> marks.put(SIGN, ColumnType.parse("Int8"));
      case LOG -> marks.put(OP, ColumnType.parse("LowCardinality(String)"));
    }
    return marks;
  }

  TypeExpression engine() {
    return switch (mode) {
      case CURRENT -> new TypeExpression("ReplacingMergeTree", List.of(VERSION, DELETED));
      case DELTAS -> new TypeExpression("ReplacingMergeTree", List.of(VERSION));
      case LOG -> new TypeExpression("MergeTree", List.of());
    };
  }

  /** The table that this design and the source's columns make. */
  public ClickHouseTable table(ClickHouseTableName name, Map<String, ColumnType> sourceColumns) {
    Map<String, ColumnType> all = new LinkedHashMap<>(sourceColumns);
    all.putAll(marks());
    List<String> sorting = sortingKey();
    Set<String> partitioning = TypeExpression.identifiers(requireNonNullElse(partitionBy, ""));
    List<ClickHouseTable.Column> columns = new ArrayList<>();
    all.forEach(
        (column, type) ->
            columns.add(
                new ClickHouseTable.Column(
                    column,
                    type,
                    true,
                    "",
                    sorting.contains(column),
                    partitioning.contains(column))));
    return new ClickHouseTable(name, "", "", engine(), columns, this, null, Set.of());
  }
}
