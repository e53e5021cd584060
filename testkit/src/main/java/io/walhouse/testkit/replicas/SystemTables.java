package io.walhouse.testkit.replicas;

import static io.walhouse.testkit.replicas.Statement.literal;
import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What the replicas say about themselves. Queries are rewritten, since the engines are plain. */
final class SystemTables {
  static final String CLUSTER = "default";

  private static final String ENGINE_FULL =
      """
      concat(prefix, family, if(prefix = '', clauses, concat('(''/clickhouse/tables/{uuid}/{shard}'', ''{replica}''',
        multiIf(startsWith(clauses, '()'), substring(clauses, 2), startsWith(clauses, '('), concat(', ', substring(clauses, 2)), concat(')', clauses)))))
      """;

  /** Of system.tables. Only those that a query names are read, since some are slow. */
  private static final List<String> COLUMNS =
      List.of(
          "uuid",
          "comment",
          "create_table_query",
          "as_select",
          "dependencies_table",
          "metadata_modification_time",
          "partition_key",
          "sorting_key",
          "total_rows");

  final Set<String> replicatedDatabases = ConcurrentHashMap.newKeySet();

  /** Tables that were created without a replicated engine. */
  final Set<Table> plainTables = ConcurrentHashMap.newKeySet();

  volatile String version = "";

  private final ReplicaMode mode;
  private final List<Replica> replicas;

  SystemTables(ReplicaMode mode, List<Replica> replicas) {
    this.mode = mode;
    this.replicas = replicas;
  }

  long total() {
    return replicas.stream().filter(replica -> replica.state != Replica.State.DROPPED).count();
  }

  long active() {
    return replicas.stream().filter(Replica::isActive).count();
  }

  boolean isCluster(String name) {
    return name.equals(CLUSTER) || replicatedDatabases.contains(name);
  }

  /** The query as one replica's engine must run it. */
  String rewrite(Statement query, Replica replica) {
    StringBuilder sql = new StringBuilder();
    int copied = 0;
    for (int at = 0; !query.token(at).isEmpty(); at++) {
      Optional<String> other = replacement(query, at, replica);
      if (other.isPresent()) {
        sql.append(query.before(at), query.before(copied).length(), query.before(at).length());
        sql.append(' ').append(other.get()).append(' ');
        copied = at + 3;
        at += 2;
      }
    }
    return sql.append(query.from(copied)).toString();
  }

  /** What stands for the three tokens from a place on, if anything. */
  private Optional<String> replacement(Statement query, int at, Replica replica) {
    if (query.token(at).equals("clusterAllReplicas") && isCluster(query.unquoted(at + 2))) {
      return Optional.of("clusterAllReplicas(" + literal(CLUSTER));
    }
    if (query.token(at + 1).equals("(") && query.token(at + 2).equals(")")) {
      return switch (query.token(at)) {
        case "serverUUID" -> Optional.of("toUUID('" + replica.id + "')");
        case "zookeeperSessionUptime" -> Optional.of("(uptime() + 1)");
        case "version" ->
            Optional.of(version).filter(set -> !set.isEmpty()).map(Statement::literal);
        default -> Optional.empty();
      };
    }
    boolean system = query.token(at).equals("system") && query.word(at - 1).matches("FROM|JOIN");
    return system ? systemTable(query.token(at + 2), query) : Optional.empty();
  }

  private String tables(Statement query) {
    String columns =
        COLUMNS.stream().filter(query::mentions).map(name -> ", " + name).collect(joining());
    boolean full = query.mentions("engine_full");
    return """
        (SELECT database, name, name AS table, concat(prefix, family) AS engine%1$s%2$s
        FROM (SELECT database, name, engine AS family%1$s%3$s,
          if(endsWith(engine, 'MergeTree') AND NOT has(%4$s, concat(database, '.', name)), '%5$s', '') AS prefix FROM system.tables))
        """
        .formatted(
            columns,
            full ? ", " + ENGINE_FULL + " AS engine_full" : "",
            full ? ", substring(engine_full, length(engine) + 1) AS clauses" : "",
            array(plainTables),
            mode == ReplicaMode.CLOUD ? "Shared" : "Replicated");
  }

  private Optional<String> systemTable(String name, Statement query) {
    boolean cloud = mode == ReplicaMode.CLOUD;
    return Optional.ofNullable(
        switch (name) {
          case "tables" ->
              query.mentions("engine") || query.mentions("engine_full") ? tables(query) : null;
          case "replicas" ->
              "(SELECT database, table, %d AS total_replicas, %d AS active_replicas FROM %s WHERE match(engine, '^(Replicated|Shared)'))"
                  .formatted(total(), active(), tables(query));
          case "databases" ->
              "(SELECT * REPLACE (if(has(%s, name), '%s', engine) AS engine) FROM system.databases)"
                  .formatted(array(replicatedDatabases), cloud ? "Shared" : "Replicated");
          case "clusters" ->
              "(SELECT * REPLACE (arrayJoin(arrayPushBack(%s, '%s')) AS cluster) FROM (SELECT * FROM system.clusters WHERE cluster = '%2$s'))"
                  .formatted(array(replicatedDatabases), CLUSTER);
          case "settings" ->
              cloud
                  ? "(SELECT * REPLACE (if(name = 'cloud_mode', '1', value) AS value) FROM system.settings)"
                  : null;
          default -> null;
        });
  }

  private static String array(Collection<?> names) {
    return names.stream()
        .map(name -> ", " + literal(name.toString()))
        .collect(joining("", "['.'", "]"));
  }
}
