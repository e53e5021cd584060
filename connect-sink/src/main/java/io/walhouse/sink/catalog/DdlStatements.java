package io.walhouse.sink.catalog;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.quoteAll;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Json;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.client.Placement;
import io.walhouse.sink.types.TypeExpression;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The text of the statements that make and change tables, on one server or on a cluster. */
public final class DdlStatements {
  /**
   * From version 26 on, the server removes merged parts only every half minute. Under a steady load
   * that is thousands at once, and inserts wait for it. These settings remove them more often.
   * Replicated tables go without them, since each round would query Keeper.
   */
  private static final List<String> STEADY_CLEANUP =
      List.of(
          "cleanup_delay_period = 1",
          "cleanup_delay_period_random_add = 0",
          "max_cleanup_delay_period = 5");

  private final ClickHouseClient server;

  public DdlStatements(ClickHouseClient server) {
    this.server = server;
  }

  /** On several shards, a replicated table on each and a Distributed one in front of them. */
  public List<String> create(ClickHouseTable table, TableDesign design) {
    String cluster = server.placement(table.name().database()).cluster();
    if (cluster.isEmpty() || server.shards(cluster) < 2) {
      return List.of(createStored(table.name(), table, design, CreateStatement.NONE));
    }
    ClickHouseTableName local = table.name().suffixed("_local");
    List<String> key =
        design.mode() == TableMode.CURRENT ? design.key() : List.of(TableDesign.VERSION);
    return List.of(
        createStored(local, table, design, CreateStatement.NONE),
        "CREATE TABLE IF NOT EXISTS %s%s AS %s ENGINE = Distributed(%s, %s, %s, cityHash64(toString(tuple(%s)))) COMMENT %s"
            .formatted(
                table.name().quoted(),
                onCluster(local),
                local.quoted(),
                literal(cluster),
                literal(local.database()),
                literal(local.table()),
                quoteAll(key),
                literal(Json.write(design))));
  }

  /** {@code added} is what the user has added to the table that this one replaces. */
  public String createStored(
      ClickHouseTableName name, ClickHouseTable table, TableDesign design, CreateStatement added) {
    TypeExpression engine = design.engine();
    Placement placement = server.placement(name.database());
    boolean from26 = server.isAtLeast(26, 1);
    List<String> tuning = new ArrayList<>();
    // An insert's part stays in one file. With 200 columns, a file for each doubles its cost.
    tuning.add("min_bytes_for_wide_part = " + (64 << 20));
    // Gathering statistics for every part costs a sixth of an insert, and FINAL makes little use of
    // them.
    if (from26) {
      tuning.add("auto_statistics_types = ''");
    }
    if (from26 && !placement.isReplicated()) {
      tuning.addAll(STEADY_CLEANUP);
    }
    List<String> settings = new ArrayList<>(server.allowedTableSettings(tuning));
    if (!placement.isReplicated()) {
      settings.add("non_replicated_deduplication_window = 100");
      settings.addAll(List.of(FsyncSettings.SETTINGS.split(", ", -1)));
    }
    if (table.columns().stream()
        .anyMatch(column -> column.inKey() && column.type().toString().contains("Nullable("))) {
      settings.add("allow_nullable_key = 1");
    }
    settings.removeIf(setting -> added.settings().containsKey(setting.split(" ", 2)[0]));
    added.settings().forEach((setting, value) -> settings.add(setting + " = " + value));
    Stream<String> columns =
        table.columns().stream()
            .map(
                column ->
                    quote(column.name())
                        + " "
                        + column.type()
                        + added.columns().getOrDefault(column.name(), ""));
    return "CREATE TABLE IF NOT EXISTS %s%s (%s) ENGINE = %s%s ORDER BY (%s)%s%s COMMENT %s"
        .formatted(
            name.quoted(),
            placement.onCluster(),
            Stream.concat(columns, added.elements().stream()).collect(joining(", ")),
            placement.engineForRows(engine.name(), engine.arguments()),
            design.partitionBy() == null ? "" : " PARTITION BY " + design.partitionBy(),
            quoteAll(design.sortingKey()),
            added.ttl().isEmpty() ? "" : " TTL " + added.ttl(),
            ClickHouseSql.settings(settings),
            literal(Json.write(design)));
  }

  /**
   * Alters the Distributed table last. The next plan reads that table, and so notices a change that
   * was interrupted.
   */
  public List<String> alter(ClickHouseTable table, List<String> commands) {
    if (commands.isEmpty()) {
      return List.of();
    }
    Stream<String> front =
        table.shards() == null
            ? Stream.of()
            : Stream.of(table.name().quoted() + onCluster(table.name()));
    return Stream.concat(Stream.of(stored(table)), front)
        .map(name -> "ALTER TABLE " + name + " " + String.join(", ", commands))
        .toList();
  }

  public String delete(ClickHouseTable table, String condition) {
    return "DELETE FROM " + stored(table) + " WHERE " + condition;
  }

  private String stored(ClickHouseTable table) {
    ClickHouseTable.Shards shards = table.shards();
    if (shards == null) {
      return table.name().quoted();
    }
    Placement.Kind local = server.placement(shards.local().database()).kind();
    return shards.local().quoted()
        + (local == Placement.Kind.BY_DATABASE ? "" : " ON CLUSTER " + quote(shards.cluster()));
  }

  /**
   * What follows a table's name in DDL: nothing, or an ON CLUSTER clause with a space before it.
   */
  public String onCluster(ClickHouseTableName name) {
    return server.placement(name.database()).onCluster();
  }

  /** The size up to which the server takes a {@link #delete}. */
  public long maxDeleteBytes() {
    return server.maxDeleteBytes();
  }

  public String view(ClickHouseTableName name, String select, String comment) {
    return "CREATE OR REPLACE VIEW %s%s AS (%s) COMMENT %s"
        .formatted(name.quoted(), onCluster(name), select, literal(comment));
  }

  public String drop(ClickHouseTableName name) {
    return "DROP TABLE IF EXISTS "
        + name.quoted()
        + onCluster(name)
        + " SYNC"
        + server.optionalSetting("max_table_size_to_drop", "0");
  }

  public String exchange(ClickHouseTableName one, ClickHouseTableName other) {
    return "EXCHANGE TABLES " + one.quoted() + " AND " + other.quoted() + onCluster(one);
  }

  public String rename(ClickHouseTableName from, ClickHouseTableName to) {
    return "RENAME TABLE " + from.quoted() + " TO " + to.quoted() + onCluster(from);
  }
}
