package io.walhouse.sink.history;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.quoteAll;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.RowVersion;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.client.InsertRequest;
import io.walhouse.sink.client.Placement;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.MetadataColumns;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * An insert into a history table whose rows depend on what the table holds already. They may be a
 * replay, or lack large values that only the previous version of their key has. The rows go to a
 * scratch table first. One INSERT SELECT then fills in those values and leaves out the replayed
 * rows.
 */
public final class HistoryInsert {
  /**
   * For each field, 1 if the row lacks it. Empty for a whole row, and {@link #STAND_IN} for one of
   * that kind.
   */
  public static final String UNTOUCHED = "_walhouse_untouched";

  /**
   * Marks a row that the source read from Postgres. It is written only if the table has no previous
   * version of the key.
   */
  public static final String STAND_IN = "?";

  private final ClickHouseClient server;
  private final TableLayout layout;
  private final MetadataColumns metadata;
  private final ClickHouseTableName scratch;
  private final String table;

  public HistoryInsert(ClickHouseClient server, TableLayout layout) {
    this.server = server;
    this.layout = layout;
    metadata = layout.metadata();
    scratch = layout.tableSource().companion("insert");
    table = layout.table().name().quoted();
  }

  /** The block's column for a part of the key that the previous version has. */
  public static String previousKey(int part) {
    return "_walhouse_previous_" + part;
  }

  /**
   * Runs it. Doing so again adds nothing.
   *
   * @param columns those of the block, with their types
   * @param lacking the fields that some row lacks
   * @param first the version of the first change that was not copied
   */
  public void run(
      Map<String, String> columns,
      Set<TableLayout.Field> lacking,
      RowVersion first,
      RowVersion last,
      int rows,
      InsertRequest.Body block) {
    Placement placement = server.placement(scratch.database());
    server.execute(
        "CREATE OR REPLACE TABLE %s%s (%s) ENGINE = %s ORDER BY tuple()"
            .formatted(
                scratch.quoted(),
                placement.onCluster(),
                columns.entrySet().stream()
                    .map(column -> quote(column.getKey()) + " " + column.getValue())
                    .collect(joining(", ")),
                placement.engineForState("MergeTree")));
    server.insert(
        InsertRequest.of(scratch.quoted(), List.copyOf(columns.keySet()), "Native", block));
    Map<String, String> values = new LinkedHashMap<>();
    columns.keySet().stream()
        .filter(layout.table()::has)
        .forEach(column -> values.put(column, "i." + quote(column)));
    List<String> conditions =
        new ArrayList<>(
            List.of(
                "NOT throwIf((SELECT count() FROM %s) != %d, 'This replica lacks the rows that were just sent')"
                    .formatted(scratch.quoted(), rows)));
    String from = scratch.quoted() + " AS i";
    if (!lacking.isEmpty()) {
      from += joinPrevious(List.copyOf(lacking), first, values);
      conditions.add(
          "if(i.%1$s = '%2$s', NOT %3$s, i.%1$s = '' OR %3$s)"
              .formatted(UNTOUCHED, STAND_IN, "ifNull(p._walhouse_found, 0)"));
    }
    if (metadata.mode() == TableMode.LOG && metadata.sequence() != null) {
      conditions.add(isNew(quote(metadata.sequence().name()), first, last));
    }
    server.execute(
        "INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s%s"
            .formatted(
                table,
                quoteAll(values.keySet()),
                String.join(", ", values.values()),
                from,
                String.join(" AND ", conditions),
                server.optionalSetting("max_threads", "1")));
    server.execute(new DdlStatements(server).drop(scratch));
  }

  /** A script can make several rows of one change, and other sources have versions of their own. */
  private String isNew(String version, RowVersion first, RowVersion last) {
    String stored = version;
    String sent = "i." + version;
    if (layout.shape().route().scripted() || layout.mixesSources()) {
      stored =
          ClickHouseSql.hash(
              version
                  + layout.fields().stream()
                      .map(field -> ", " + quote(field.column()))
                      .collect(joining()));
      sent =
          ClickHouseSql.hash(
              sent + layout.fields().stream().map(field -> ", " + typed(field)).collect(joining()));
    }
    return "%s NOT IN (SELECT %s FROM %s WHERE %s)"
        .formatted(
            sent,
            stored,
            table,
            layout.ofSource(
                version
                    + " BETWEEN "
                    + ClickHouseSql.version(first)
                    + " AND "
                    + ClickHouseSql.version(last)));
  }

  /**
   * Joins each row with the previous version of its key. Versions from before a resync, and values
   * of a column that has since been replaced, are not used.
   */
  private String joinPrevious(
      List<TableLayout.Field> lacking, RowVersion first, Map<String, String> values) {
    String key = quoteAll(layout.key().stream().map(TableLayout.Field::column).toList());
    String wanted =
        IntStream.range(0, layout.key().size())
            .mapToObj(HistoryInsert::previousKey)
            .collect(joining(", "));
    String row =
        "tuple(" + quoteAll(lacking.stream().map(TableLayout.Field::column).toList()) + ")";
    String version = metadata.sequence() == null ? "" : quote(metadata.sequence().name());
    for (int i = 0; i < lacking.size(); i++) {
      TableLayout.Field field = lacking.get(i);
      values.put(
          field.column(),
          "if(substring(i.%s, %d, 1) = '1', p._walhouse_row.%d, %s)"
              .formatted(UNTOUCHED, layout.fields().indexOf(field) + 1, i + 1, typed(field)));
    }
    Set<String> pending =
        layout.tableSource().state().columns().stream()
            .filter(ColumnBinding::pending)
            .map(ColumnBinding::column)
            .collect(toSet());
    String condition =
        "(%s) IN (SELECT %s FROM %s WHERE %s != '') AND %s"
                .formatted(key, wanted, scratch.quoted(), UNTOUCHED, metadata.isLive())
            + (version.isEmpty()
                ? ""
                : " AND %1$s >= %2$s AND %1$s < %3$s"
                    .formatted(
                        version,
                        ClickHouseSql.version(RowVersion.of(first.epoch(), 0, 0)),
                        ClickHouseSql.version(first)))
            + lacking.stream()
                .filter(field -> !field.exactText() && pending.contains(field.column()))
                .map(
                    field ->
                        " AND "
                            + (field.type().isCollection() ? "notEmpty(" : "isNotNull(")
                            + quote(field.column())
                            + ")")
                .collect(joining());
    return " LEFT JOIN (SELECT %s AS _walhouse_key, %s AS _walhouse_row, 1 AS _walhouse_found FROM %s%s WHERE %s GROUP BY _walhouse_key) AS p ON p._walhouse_key = %s"
        .formatted(
            ClickHouseSql.hash(key),
            version.isEmpty() ? "any(" + row + ")" : "argMax(" + row + ", " + version + ")",
            table,
            version.isEmpty() ? " FINAL" : "",
            layout.ofSource(condition),
            ClickHouseSql.hash(wanted));
  }

  private static String typed(TableLayout.Field field) {
    return "CAST(i.%s, %s)".formatted(quote(field.column()), literal(field.type().toString()));
  }
}
