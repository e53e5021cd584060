package io.walhouse.diagnostics.check;

import static io.walhouse.sink.client.ClickHouseSql.quote;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.SinkDryRun;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.host.DdlChange;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The ClickHouse privileges that the user lacks: for what a start would do, and for later. */
public final class ClickHouseGrants {

  private static final List<String> ON_DATABASE =
      List.of(
          "SELECT", "INSERT", "ALTER", "CREATE TABLE", "CREATE VIEW", "DROP TABLE", "DROP VIEW");

  private static final String ENGINE = "TABLE ENGINE";

  private final ClickHouseClient server;
  private boolean createsTables;
  private final Map<String, Boolean> answers = new HashMap<>();
  private final Set<String> databases = new TreeSet<>();
  private final Map<String, Set<String>> neededNow = new TreeMap<>();

  ClickHouseGrants(ClickHouseClient server, boolean standalone) {
    this.server = server;
    databases.add(server.database());
    for (String name :
        standalone
            ? List.of("_walhouse_sources", "_walhouse_offsets")
            : List.of("_walhouse_sources", "_walhouse_links")) {
      boolean exists =
          !server
              .query(
                  "SELECT 1 FROM system.tables WHERE database = {db:String} AND name = {name:String}",
                  Map.of("db", server.database(), "name", name))
              .isEmpty();
      ClickHouseTableName table = new ClickHouseTableName(server.database(), name);
      need(table, List.of());
      if (!exists) {
        need(table, DdlChange.Kind.CREATE_TABLE);
      }
    }
  }

  /** What would stop a standalone that is running now at a later time. */
  public static List<ActionableException> warningsForStandalone(ClickHouseClient server) {
    return new ClickHouseGrants(server, true).warnings();
  }

  /** Notes a table that is written, and the statements that would prepare it. */
  void need(ClickHouseTableName table, List<DdlChange> changes) {
    databases.add(table.database());
    need("SELECT", table);
    need("INSERT", table);
    changes.forEach(change -> need(table, change.kind()));
  }

  private void need(ClickHouseTableName table, DdlChange.Kind statement) {
    switch (statement) {
      case CREATE_DATABASE -> {
        if (!has("CREATE DATABASE", all(table.database()))) {
          lack("CREATE DATABASE", table.database());
        }
      }
      case CREATE_TABLE -> {
        createsTables = true;
        need("CREATE TABLE", table);
      }
      case ALTER_TABLE -> need("ALTER", table);
      case DROP_TABLE, RENAME_TABLE, REBUILD_STEP -> need("DROP TABLE", table);
      case REPLACE_VIEW -> {
        need("CREATE VIEW", table.view());
        need("DROP VIEW", table.view());
      }
    }
  }

  List<ActionableException> problems() {
    Stream<ActionableException> onDatabases =
        neededNow.entrySet().stream()
            .map(
                lack ->
                    lacking(
                        "The ClickHouse user lacks privileges on database " + lack.getKey() + ".",
                        lack.getValue(),
                        all(lack.getKey())));
    return Stream.of(
            onDatabases, engine("ReplacingMergeTree").filter(lack -> createsTables), forReplicas())
        .flatMap(lacks -> lacks)
        .toList();
  }

  /** Cloud needs only settings to read its own writes. */
  private Stream<ActionableException> forReplicas() {
    if (server.isCloud() || !server.placement().isReplicated()) {
      return Stream.empty();
    }
    return Stream.concat(
        unless("SELECT", "system.replicas", "Walhouse cannot count the replicas of a table."),
        databases.stream()
            .flatMap(
                database ->
                    unless(
                        "SYSTEM SYNC REPLICA",
                        all(database),
                        "Walhouse cannot have a replica catch up before it reads from it.")));
  }

  private Stream<ActionableException> unless(String privilege, String object, String what) {
    return has(privilege, object)
        ? Stream.empty()
        : Stream.of(lacking(what, List.of(privilege), object));
  }

  private Stream<ActionableException> engine(String family) {
    String name = server.placement().engineName(family);
    return unless(ENGINE, name, "The ClickHouse user may not create a " + name + " table.");
  }

  List<ActionableException> warnings() {
    List<ActionableException> warnings = new ArrayList<>();
    for (String database : databases) {
      List<String> lacking =
          ON_DATABASE.stream()
              .filter(
                  privilege ->
                      !has(privilege, all(database))
                          && !neededNow.getOrDefault(database, Set.of()).contains(privilege))
              .toList();
      if (!lacking.isEmpty()) {
        warnings.add(
            lacking(
                "A new table, a schema change or a TRUNCATE may hold a table, or stop the pipeline, for lack of privileges on database "
                    + database
                    + ".",
                lacking,
                all(database)));
      }
    }
    engine("MergeTree").forEach(warnings::add);
    engine("ReplacingMergeTree").filter(lack -> !createsTables).forEach(warnings::add);
    unless(
            "SELECT",
            "system.processes",
            "Walhouse cannot see whether ClickHouse still works on a request, and would give up on a slow one.")
        .forEach(warnings::add);
    if (server.placement().isReplicated()) {
      unless("REMOTE", "*.*", "Walhouse cannot see the requests that other replicas work on.")
          .forEach(warnings::add);
      unless(
              "SELECT",
              "system.mutations",
              "Walhouse cannot see whether a DELETE is still under way, and may send it again.")
          .forEach(warnings::add);
    }
    return warnings;
  }

  private void need(String privilege, ClickHouseTableName table) {
    if (!has(privilege, all(table.database())) && !has(privilege, table.quoted())) {
      lack(privilege, table.database());
    }
  }

  private void lack(String privilege, String database) {
    neededNow.computeIfAbsent(database, first -> new LinkedHashSet<>()).add(privilege);
  }

  private boolean has(String privilege, String object) {
    return answers.computeIfAbsent(
        privilege + " ON " + object, grant -> SinkDryRun.isGranted(server, grant));
  }

  private ActionableException lacking(String what, Collection<String> privileges, String object) {
    String grant =
        "GRANT %s ON %s TO %s"
            .formatted(
                String.join(", ", privileges),
                object,
                quote(server.query("SELECT currentUser()").get(0).get(0)));
    return new ActionableException(what, "Run: " + grant + ";")
        .withScript(ActionableException.Server.CLICKHOUSE, grant);
  }

  private static String all(String database) {
    return quote(database) + ".*";
  }
}
