package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.literal;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.walhouse.contract.Problem;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Sql;
import io.walhouse.sink.types.Call;
import io.walhouse.sink.types.ColumnType;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads what the server says about its tables. */
public final class Catalog {
  private static final String ID = "if(empty(uuid), concat(database, '.', name), toString(uuid))";
  private static final String STAMP =
      "concat(" + ID + ", ' ', toString(toUInt32(metadata_modification_time)))";

  private static final Pattern DEDUPLICATION =
      Pattern.compile("non_replicated_deduplication_window = [1-9]");

  /** Whatever has a name: a table, or a view. */
  record Entry(
      String id, String stamp, String engine, String definition, String comment, boolean watched) {}

  private final ClickHouse server;

  private final Rows rows;

  public Catalog(ClickHouse server) {
    this(server, Rows.of(server));
  }

  Catalog(ClickHouse server, Rows rows) {
    this.server = server;
    this.rows = rows;
  }

  /** A table's {@link Table#stamp}, and the number of its stored rows. */
  public record Glance(String stamp, long rows) {}

  /** Of every table in some databases. */
  public Map<Target, Glance> glances(Set<String> databases) {
    String names = databases.stream().map(Sql::literal).collect(joining(", "));
    return server
        .query(
            "SELECT database, name, "
                + STAMP
                + ", ifNull(total_rows, 0) FROM system.tables WHERE database IN ("
                + names
                + ")")
        .stream()
        .collect(
            toMap(
                row -> new Target(row.get(0), row.get(1)),
                row -> new Glance(row.get(2), Long.parseLong(row.get(3)))));
  }

  Optional<Entry> entry(Target name) {
    return entry(name, "system.tables");
  }

  private Optional<Entry> entry(Target name, String tables) {
    String fields =
        ID + ", " + STAMP + ", engine, engine_full, comment, notEmpty(dependencies_table)";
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

  Optional<Table> table(Target name) {
    return entry(name).map(entry -> describe(name, entry));
  }

  /** What a table was created with, and what has been added since. */
  Definition definition(Target name) {
    List<String> row =
        rows.find(
                "create_table_query, engine_full",
                within("system.tables", name),
                "name",
                name.table())
            .get(0);
    return Definition.parse(row.get(0), row.get(1));
  }

  private Table describe(Target name, Entry entry) {
    if (entry.engine.endsWith("View") || entry.engine.equals("Dictionary")) {
      throw new Problem(
          "The destination " + name + " is a " + entry.engine + ", not a table.",
          "Give the source another dest_table in the mapper.");
    }
    List<Table.Slot> columns = columns(name, "system.columns");
    Table.Shards shards = null;
    Entry stored = entry;
    if (entry.engine.equals("Distributed")) {
      shards = shards(name, Call.parse(entry.definition).arguments());
      String everywhere = "cluster(" + literal(shards.cluster()) + ", system.%s)";
      Target local = shards.local();
      stored =
          entry(local, everywhere.formatted("tables"))
              .orElseThrow(
                  () ->
                      new Problem(
                          name + " leads to " + local + ", which does not exist.",
                          "Create it on every shard."));
      columns = withKeysOf(columns, columns(local, everywhere.formatted("columns")));
    }
    Set<Table.Trait> traits = new HashSet<>();
    String family = stored.engine.replaceFirst("^(Replicated|Shared)", "");
    if (shards != null || !family.equals(stored.engine)) {
      traits.add(Table.Trait.REPLICATED);
    }
    if (!family.equals(stored.engine)
        || (!stored.watched && DEDUPLICATION.matcher(stored.definition).find())) {
      traits.add(Table.Trait.DEDUPLICATES);
    }
    if (!traits.contains(Table.Trait.REPLICATED)
        && family.endsWith("MergeTree")
        && !stored.definition.contains(Durability.SETTING)) {
      traits.add(Table.Trait.UNSYNCED);
    }
    if (stored.watched) {
      traits.add(Table.Trait.WATCHED);
    }
    if (Call.identifiers(stored.definition).contains("TTL")) {
      traits.add(Table.Trait.EXPIRES);
    }
    if (stored.definition.contains(Merges.SETTING)) {
      traits.add(Table.Trait.MERGES_TUNED);
    }
    if (stored.definition.contains(Merges.DEFERRED)) {
      traits.add(Table.Trait.MERGES_DEFERRED);
    }
    List<String> arguments =
        Call.parse(stored.definition).arguments().stream()
            .filter(text -> !text.startsWith("'"))
            .map(Sql::unquote)
            .toList();
    return new Table(
        name,
        entry.id,
        entry.stamp,
        new Call(family, arguments),
        columns,
        Design.parse(name, entry.comment),
        shards,
        traits);
  }

  private Table.Shards shards(Target name, List<String> arguments) {
    String cluster = Sql.unquote(arguments.get(0));
    if (cluster.startsWith("{")) {
      cluster =
          server
              .query("SELECT getMacro(" + literal(cluster.replaceAll("[{}]", "")) + ")")
              .get(0)
              .get(0);
    }
    String database = Sql.unquote(arguments.get(1));
    return new Table.Shards(
        cluster,
        new Target(database.isEmpty() ? name.database() : database, Sql.unquote(arguments.get(2))),
        arguments.size() > 3 && server.shards(cluster) > 1 ? arguments.get(3) : "");
  }

  private List<Table.Slot> columns(Target name, String columns) {
    String fields =
        "name, type, default_kind NOT IN ('MATERIALIZED', 'ALIAS'), default_expression, is_in_sorting_key, is_in_partition_key, position";
    return rows.find(fields, within(columns, name), "table", name.table()).stream()
        .distinct()
        .sorted(Comparator.comparingInt(row -> Integer.parseInt(row.get(6))))
        .map(
            row ->
                new Table.Slot(
                    row.get(0),
                    ColumnType.parse(row.get(1)),
                    row.get(2).equals("1"),
                    Fills.isOurs(row.get(3)) ? "" : row.get(3),
                    row.get(4).equals("1"),
                    row.get(5).equals("1")))
        .toList();
  }

  private static String within(String systemTable, Target name) {
    return systemTable + " WHERE database = " + literal(name.database());
  }

  private static List<Table.Slot> withKeysOf(List<Table.Slot> columns, List<Table.Slot> stored) {
    return columns.stream()
        .map(
            column -> {
              Table.Slot local =
                  stored.stream()
                      .filter(slot -> slot.name().equals(column.name()))
                      .findFirst()
                      .orElse(column);
              return new Table.Slot(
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
