package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.literal;
import static io.walhouse.sink.client.Sql.quote;
import static io.walhouse.sink.client.Sql.quoteAll;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Insert;
import io.walhouse.sink.client.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * An insert into a table that keeps history, for rows that depend on what it holds: they may be a
 * replay, or lack values that only the previous version of their key has. They go to a scratch
 * table first, and ClickHouse completes and filters them on the way from there.
 */
public final class HistoryInsert {
  /**
   * For each field, 1 if the row lacks it. Empty for a whole row, and {@link #STAND_IN} for one of
   * that kind.
   */
  public static final String UNTOUCHED = "_walhouse_untouched";

  /**
   * Marks the row as Postgres has it now, which is written only if the table has no previous
   * version.
   */
  public static final String STAND_IN = "?";

  private final ClickHouse server;
  private final Layout layout;
  private final Storage storage;
  private final Target scratch;
  private final String table;

  public HistoryInsert(ClickHouse server, Layout layout) {
    this.server = server;
    this.layout = layout;
    storage = layout.storage();
    scratch = layout.claim().companion("insert");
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
      Set<Layout.Field> lacking,
      Version first,
      Version last,
      int rows,
      Insert.Body block) {
    server.execute(
        "CREATE OR REPLACE TABLE %s%s (%s) ENGINE = %s ORDER BY tuple()"
            .formatted(
                scratch.quoted(),
                server.onCluster(),
                columns.entrySet().stream()
                    .map(column -> quote(column.getKey()) + " " + column.getValue())
                    .collect(joining(", ")),
                server.engineForState("MergeTree")));
    server.insert(Insert.of(scratch.quoted(), List.copyOf(columns.keySet()), "Native", block));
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
    if (storage.mode() == Mode.LOG && storage.sequence() != null) {
      conditions.add(isNew(quote(storage.sequence().name()), first, last));
    }
    server.execute(
        "INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s SETTINGS max_threads = 1"
            .formatted(
                table,
                quoteAll(values.keySet()),
                String.join(", ", values.values()),
                from,
                String.join(" AND ", conditions)));
    server.execute(new Ddl(server).drop(scratch));
  }

  /** A script can make several rows of one change, and other sources have versions of their own. */
  private String isNew(String version, Version first, Version last) {
    String stored = version;
    String sent = "i." + version;
    if (layout.shape().route().scripted() || layout.mixesSources()) {
      stored =
          Sql.hash(
              version
                  + layout.fields().stream()
                      .map(field -> ", " + quote(field.column()))
                      .collect(joining()));
      sent =
          Sql.hash(
              sent + layout.fields().stream().map(field -> ", " + typed(field)).collect(joining()));
    }
    return "%s NOT IN (SELECT %s FROM %s WHERE %s)"
        .formatted(
            sent,
            stored,
            table,
            layout.ofSource(
                version + " BETWEEN " + Sql.version(first) + " AND " + Sql.version(last)));
  }

  /** A version from before a resync, or of a column that has been replaced since, is no use. */
  private String joinPrevious(
      List<Layout.Field> lacking, Version first, Map<String, String> values) {
    String key = quoteAll(layout.key().stream().map(Layout.Field::column).toList());
    String wanted =
        IntStream.range(0, layout.key().size())
            .mapToObj(HistoryInsert::previousKey)
            .collect(joining(", "));
    String row = "tuple(" + quoteAll(lacking.stream().map(Layout.Field::column).toList()) + ")";
    String version = storage.sequence() == null ? "" : quote(storage.sequence().name());
    for (int i = 0; i < lacking.size(); i++) {
      Layout.Field field = lacking.get(i);
      values.put(
          field.column(),
          "if(substring(i.%s, %d, 1) = '1', p._walhouse_row.%d, %s)"
              .formatted(UNTOUCHED, layout.fields().indexOf(field) + 1, i + 1, typed(field)));
    }
    Set<String> pending =
        layout.claim().state().columns().stream()
            .filter(Binding::pending)
            .map(Binding::column)
            .collect(toSet());
    String condition =
        "(%s) IN (SELECT %s FROM %s WHERE %s != '') AND %s"
                .formatted(key, wanted, scratch.quoted(), UNTOUCHED, storage.isLive())
            + (version.isEmpty()
                ? ""
                : " AND %1$s >= %2$s AND %1$s < %3$s"
                    .formatted(
                        version, Sql.version(Version.of(first.epoch(), 0, 0)), Sql.version(first)))
            + lacking.stream()
                .filter(field -> pending.contains(field.column()))
                .map(
                    field ->
                        " AND "
                            + (field.type().isCollection() ? "notEmpty(" : "isNotNull(")
                            + quote(field.column())
                            + ")")
                .collect(joining());
    return " LEFT JOIN (SELECT %s AS _walhouse_key, %s AS _walhouse_row, 1 AS _walhouse_found FROM %s%s WHERE %s GROUP BY _walhouse_key) AS p ON p._walhouse_key = %s"
        .formatted(
            Sql.hash(key),
            version.isEmpty() ? "any(" + row + ")" : "argMax(" + row + ", " + version + ")",
            table,
            version.isEmpty() ? " FINAL" : "",
            layout.ofSource(condition),
            Sql.hash(wanted));
  }

  private static String typed(Layout.Field field) {
    return "CAST(i.%s, %s)".formatted(quote(field.column()), literal(field.type().toString()));
  }
}
