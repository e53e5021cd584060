package io.walhouse.sink.catalog;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.TypeExpression;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads what the server says about its tables. */
public final class ClickHouseCatalog {
  private static final String ID = "if(empty(uuid), concat(database, '.', name), toString(uuid))";
  private static final Pattern LOCAL_STORAGE = Pattern.compile(".*MergeTree|.*Log|Memory");
  private static final Pattern DEDUPLICATION =
      Pattern.compile("non_replicated_deduplication_window = [1-9]");

  /** A table or a view. */
  public record Entry(
      String id, String stamp, String engine, String definition, String comment, boolean watched) {}

  private final ClickHouseClient server;

  private final CatalogRows rows;

  public ClickHouseCatalog(ClickHouseClient server) {
    this(server, CatalogRows.of(server));
  }

  public ClickHouseCatalog(ClickHouseClient server, CatalogRows rows) {
    this.server = server;
    this.rows = rows;
  }

  /** Each replica has its own time of the last change, so there the definition stands for it. */
  private String stamp() {
    return "concat(%s, ' ', toString(%s))"
        .formatted(
            ID,
            server.reachesSeveralServers()
                ? "cityHash64(create_table_query)"
                : "toUInt32(metadata_modification_time)");
  }

  /** A table's {@link ClickHouseTable#stamp}, and the number of its stored rows. */
  public record Summary(String stamp, long rows) {}

  /** Of every table in some databases. */
  public Map<ClickHouseTableName, Summary> summaries(Set<String> databases) {
    String names = databases.stream().map(ClickHouseSql::literal).collect(joining(", "));
    return server
        .query(
            "SELECT database, name, "
                + stamp()
                + ", ifNull(total_rows, 0) FROM system.tables WHERE database IN ("
                + names
                + ")")
        .stream()
        .collect(
            toMap(
                row -> new ClickHouseTableName(row.get(0), row.get(1)),
                row -> new Summary(row.get(2), Long.parseLong(row.get(3)))));
  }

  public Optional<Entry> entry(ClickHouseTableName name) {
    return entry(name, "system.tables");
  }

  private Optional<Entry> entry(ClickHouseTableName name, String tables) {
    String fields =
        ID + ", " + stamp() + ", engine, engine_full, comment, notEmpty(dependencies_table)";
    return rows.find(fields, within(tables, name), "name", name.table()).stream()
        .findFirst()
        .map(
            row ->
                new Entry(
                    row.get(0),
                    row.get(1),
                    row.get(2),
                    row.get(3),
                    row.get(4),
                    row.get(5).equals("1")));
  }

  public Optional<ClickHouseTable> table(ClickHouseTableName name) {
    return entry(name).map(entry -> describe(name, entry));
  }

  /** What a table was created with, and what has been added since. */
  public CreateStatement definition(ClickHouseTableName name) {
    List<String> row =
        rows.find(
                "create_table_query, engine_full",
                within("system.tables", name),
                "name",
                name.table())
            .get(0);
    return CreateStatement.parse(row.get(0), row.get(1));
  }

  private ClickHouseTable describe(ClickHouseTableName name, Entry entry) {
    if (entry.engine.endsWith("View") || entry.engine.equals("Dictionary")) {
      throw new ActionableException(
          "The destination " + name + " is a " + entry.engine + ", not a table.",
          "Give the source another dest_table in the mapper.");
    }
    List<ClickHouseTable.Column> columns = columns(name, "system.columns");
    ClickHouseTable.Shards shards = null;
    Entry stored = entry;
    if (entry.engine.equals("Distributed")) {
      shards = shards(name, TypeExpression.parse(entry.definition).arguments());
      String everywhere = "cluster(" + literal(shards.cluster()) + ", system.%s)";
      ClickHouseTableName local = shards.local();
      stored =
          entry(local, everywhere.formatted("tables"))
              .orElseThrow(
                  () ->
                      new ActionableException(
                          name + " leads to " + local + ", which does not exist.",
                          "Create it on every shard."));
      columns = withKeysOf(columns, columns(local, everywhere.formatted("columns")));
    }
    Set<ClickHouseTable.Trait> traits = new HashSet<>();
    String family = stored.engine.replaceFirst("^(Replicated|Shared)", "");
    if (!family.equals(stored.engine)) {
      traits.add(ClickHouseTable.Trait.IN_KEEPER);
    }
    if (shards != null || !family.equals(stored.engine)) {
      traits.add(ClickHouseTable.Trait.REPLICATED);
    } else if (LOCAL_STORAGE.matcher(family).matches() && server.reachesSeveralServers()) {
      throw new ActionableException(
          "Requests reach several ClickHouse servers, and %s is a %s table, which is not replicated."
              .formatted(name, family),
          "Replace it with a replicated table, or drop it on every server to have Walhouse create one. Or connect to one server's own address.");
    }
    if (!family.equals(stored.engine)
        || (!stored.watched && DEDUPLICATION.matcher(stored.definition).find())) {
      traits.add(ClickHouseTable.Trait.DEDUPLICATES);
    }
    if (!traits.contains(ClickHouseTable.Trait.REPLICATED)
        && family.endsWith("MergeTree")
        && !stored.definition.contains(FsyncSettings.SETTING)) {
      traits.add(ClickHouseTable.Trait.UNSYNCED);
    }
    if (stored.watched) {
      traits.add(ClickHouseTable.Trait.WATCHED);
    }
    if (TypeExpression.identifiers(stored.definition).contains("TTL")) {
      traits.add(ClickHouseTable.Trait.EXPIRES);
    }
    if (stored.definition.contains(MergeTuning.SETTING)) {
      traits.add(ClickHouseTable.Trait.MERGES_TUNED);
    }
    if (stored.definition.contains(MergeTuning.DEFERRED)) {
      traits.add(ClickHouseTable.Trait.MERGES_DEFERRED);
    }
    List<String> arguments =
        TypeExpression.parse(stored.definition).arguments().stream()
            .filter(text -> !text.startsWith("'"))
            .map(ClickHouseSql::unquote)
            .toList();
    return new ClickHouseTable(
        name,
        entry.id,
        entry.stamp,
        new TypeExpression(family, arguments),
        columns,
        TableDesign.parse(name, entry.comment),
        shards,
        traits);
  }

  private ClickHouseTable.Shards shards(ClickHouseTableName name, List<String> arguments) {
    String cluster = ClickHouseSql.unquote(arguments.get(0));
    if (cluster.startsWith("{")) {
      cluster =
          server
              .query("SELECT getMacro(" + literal(cluster.replaceAll("[{}]", "")) + ")")
              .get(0)
              .get(0);
    }
    String database = ClickHouseSql.unquote(arguments.get(1));
    return new ClickHouseTable.Shards(
        cluster,
        new ClickHouseTableName(
            database.isEmpty() ? name.database() : database,
            ClickHouseSql.unquote(arguments.get(2))),
        arguments.size() > 3 && server.shards(cluster) > 1 ? arguments.get(3) : "");
  }

  private List<ClickHouseTable.Column> columns(ClickHouseTableName name, String columns) {
    String fields =
        "name, type, default_kind NOT IN ('MATERIALIZED', 'ALIAS'), default_expression, is_in_sorting_key, is_in_partition_key, position";
    return rows.find(fields, within(columns, name), "table", name.table()).stream()
        .distinct()
        .sorted(Comparator.comparingInt(row -> Integer.parseInt(row.get(6))))
        .map(
            row ->
                new ClickHouseTable.Column(
                    row.get(0),
                    ColumnType.parse(row.get(1)),
                    row.get(2).equals("1"),
                    ColumnDefaults.isOurs(row.get(3)) ? "" : row.get(3),
                    row.get(4).equals("1"),
                    row.get(5).equals("1")))
        .toList();
  }

  private static String within(String systemTable, ClickHouseTableName name) {
    return systemTable + " WHERE database = " + literal(name.database());
  }

  private static List<ClickHouseTable.Column> withKeysOf(
      List<ClickHouseTable.Column> columns, List<ClickHouseTable.Column> stored) {
    return columns.stream()
        .map(
            column -> {
              ClickHouseTable.Column local =
                  stored.stream()
                      .filter(tableColumn -> tableColumn.name().equals(column.name()))
                      .findFirst()
                      .orElse(column);
              return new ClickHouseTable.Column(
                  column.name(),
                  column.type(),
                  column.writable() && local.writable(),
                  local.fallback(),
                  local.sorts(),
                  local.partitions());
            })
        .toList();
  }
}
