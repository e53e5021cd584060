package io.walhouse.sink.client;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.runtime.Polling;
import io.walhouse.sink.config.ServerAddress;
import io.walhouse.sink.config.SinkConfig;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe client. Each call is one attempt, and throws {@link ServerUnavailableException}
 * when another may succeed or a {@link RequestRefusedException} when a person must act. Statements
 * must name their tables' database: see {@link #table}.
 *
 * <p>On replicas it behaves as on one server, so its callers need not know about them: a statement
 * sees every insert that was acknowledged before it, and an acknowledged insert is not lost with
 * one replica. The first request finds out what the server is, and {@link Dispatcher} does what
 * that takes.
 *
 * <p>Further addresses take over only for data that is replicated, since anything else would be
 * split between servers.
 */
public final class ClickHouseClient implements AutoCloseable {
  private static final Polling RUNNING_QUERIES = Polling.every(Duration.ofMillis(10));
  private static final Duration INSERT_TIMEOUT = Duration.ofSeconds(30);

  /** Half of what Keeper stores in one node, which is where a replicated DELETE goes. */
  private static final int KEEPER_BYTES = 512 << 10;

  private final List<ServerConnection> connections;
  private final String database;
  private final String cluster;
  private final Set<String> sharedSources;
  private final RecentAnswers<String, Placement> placements = new RecentAnswers<>();
  private final RecentAnswers<String, Integer> shardCounts = new RecentAnswers<>();
  private final RecentAnswers<String, Map<String, SettingConstraint>> tableConstraints =
      new RecentAnswers<>();
  private volatile int preferred;
  private volatile @Nullable Topology topology;

  /** Does not connect yet. */
  public ClickHouseClient(SinkConfig config) {
    List<ServerAddress> addresses = config.addresses();
    connections =
        addresses.stream()
            .map(address -> new ServerConnection(address, config, this::runningQueries))
            .toList();
    database = addresses.get(0).database();
    cluster = config.cluster();
    sharedSources = config.sharedSources();
  }

  /** The pipelines that may write to one table, by their {@code topic.prefix}. */
  public Set<String> sharedSources() {
    return sharedSources;
  }

  /** The database of the address. */
  public String database() {
    return database;
  }

  /** The quoted name of a table in {@link #database}. */
  public String table(String name) {
    return quote(database, name);
  }

  /** For the tables of {@link #database}. */
  public Placement placement() {
    return placement(database);
  }

  /** How to create and change the tables of a database, which need not exist. */
  public Placement placement(String name) {
    return placements.get(
        name, () -> onAnyAddress(connection -> topology().placement(connection, name)));
  }

  /** Whether the server has no replicas and no shards. */
  public boolean isSingleServer() {
    return topology().server().kind() == ServerProfile.Kind.SINGLE;
  }

  public boolean isCloud() {
    return topology().server().kind() == ServerProfile.Kind.CLOUD;
  }

  /** Whether one request may reach another server than the last, so that a plain table won't do. */
  public boolean reachesSeveralServers() {
    return topology().reachesSeveralServers();
  }

  public boolean isAtLeast(int year, int month) {
    return topology().server().isAtLeast(year, month);
  }

  /** The size up to which a DELETE can be run. */
  public long maxDeleteBytes() {
    long parsed = topology().dispatcher().settings().maxStatementBytes();
    return isSingleServer() ? parsed : Math.min(parsed, KEEPER_BYTES);
  }

  /** A SETTINGS clause with a space before it, or nothing if the user's profile forbids it. */
  public String optionalSetting(String name, String value) {
    String allowed = topology().dispatcher().settings().allowed(Map.of(name, value)).get(name);
    return allowed == null ? "" : " SETTINGS " + name + " = " + allowed;
  }

  /** Those of some table settings, each as {@code name = value}, that the user's profile allows. */
  public List<String> allowedTableSettings(List<String> settings) {
    Map<String, SettingConstraint> constraints =
        tableConstraints.get(database, this::readTableConstraints);
    return settings.stream()
        .map(setting -> setting.split(" = ", 2))
        .flatMap(
            parts ->
                SettingConstraint.nearest(constraints, parts[0], parts[1]).stream()
                    .map(value -> parts[0] + " = " + value))
        .toList();
  }

  /** An allowed table setting with a comma before it, to follow others, or else nothing. */
  public String furtherTableSetting(String setting) {
    return allowedTableSettings(List.of(setting)).stream()
        .map(one -> ", " + one)
        .collect(joining());
  }

  private Map<String, SettingConstraint> readTableConstraints() {
    try {
      return SettingConstraint.parse(
          query(
              "SELECT %s FROM system.merge_tree_settings WHERE %s"
                  .formatted(SettingConstraint.COLUMNS, SettingConstraint.ANY)));
    } catch (RequestRefusedException e) {
      if (e.reason() != RequestRefusedException.Reason.PRIVILEGE) {
        throw e;
      }
      return Map.of();
    }
  }

  /** Checks the address, the login, the server's release, the profile and the cluster's name. */
  public void ping() {
    List<String> forbidden = topology().dispatcher().settings().forbidden();
    if (!forbidden.isEmpty()) {
      throw new RequestRefusedException(
          RequestRefusedException.Reason.SETTING,
          "ClickHouse forbids %s, without which rows could be lost or wrong."
              .formatted(String.join(" and ", forbidden)),
          null);
    }
    if (!cluster.isEmpty() && shards(cluster) == 0) {
      throw new RequestRefusedException(
          RequestRefusedException.Reason.CLUSTER,
          "ClickHouse has no cluster " + cluster + ".",
          null);
    }
  }

  public int shards(String clusterName) {
    return shardCounts.get(
        clusterName, () -> onAnyAddress(connection -> Topology.shards(connection, clusterName)));
  }

  /** The statement that would create the database, unless it exists. */
  public Optional<String> databaseCreation(String name) {
    return exists("SELECT 1 FROM system.databases WHERE name = " + literal(name))
        ? Optional.empty()
        : Optional.of("CREATE DATABASE IF NOT EXISTS " + quote(name) + placement(name).onCluster());
  }

  /** Needs no privilege when {@link #database} exists. */
  public void createDatabaseIfMissing() {
    databaseCreation(database).ifPresent(this::execute);
  }

  public void execute(String sql) {
    execute(sql, Map.of());
  }

  public void execute(String sql, Map<String, ?> parameters) {
    var unused = query(sql, parameters);
  }

  public List<List<String>> query(String sql) {
    return query(sql, Map.of());
  }

  /**
   * Rows of ClickHouse's own text, with null for NULL. The statement names a parameter as in {@code
   * {id:UInt64}}. Parameters travel in the URL, so large values belong in an {@link InsertRequest}.
   */
  public List<List<String>> query(String sql, Map<String, ?> parameters) {
    return onAnyAddress(
        connection ->
            topology()
                .dispatcher()
                .statement(
                    connection, sql, settings -> connection.query(sql, parameters, settings)));
  }

  /** Takes an answer as it arrives. */
  public interface Reader {
    void read(InputStream rows) throws IOException;
  }

  /**
   * Reads a result of any size as RowBinary. It does not fail over, since the reader may have half
   * of it.
   */
  public void stream(String sql, Reader reader) {
    ServerConnection connection = connections.get(topology().isReplicated() ? preferred : 0);
    var unused =
        topology()
            .dispatcher()
            .statement(
                connection,
                sql,
                settings -> {
                  connection.stream(sql, settings, reader);
                  return reader;
                });
  }

  /** Whether a query has any row. */
  public boolean exists(String sql) {
    return !query(sql + " LIMIT 1").isEmpty();
  }

  /**
   * Waits for the running queries that meet a condition on system.processes. False if time ran out.
   */
  public boolean awaitRunning(String condition, Duration timeout) {
    List<String> ids = running(condition);
    String stillRunning =
        ids.stream().map(ClickHouseSql::literal).collect(joining(", ", "query_id IN (", ")"));
    return ids.isEmpty()
        || RUNNING_QUERIES
            .atMost(timeout)
            .untilOrInterrupted(() -> running(stillRunning).isEmpty());
  }

  private List<String> running(String condition) {
    return onAnyAddress(connection -> runningQueries().ids(connection, condition));
  }

  /**
   * Waits for the inserts into a table that are under way, also those of a process that has died.
   */
  public void awaitInserts(String quotedTable) {
    if (!awaitRunning(
        "query_kind = 'Insert' AND position(query, " + literal("INTO " + quotedTable) + ") > 0",
        INSERT_TIMEOUT)) {
      throw ServerUnavailableException.busy(
          "An earlier insert into " + quotedTable + " still runs.");
    }
  }

  public void insert(InsertRequest insert) {
    insert(insert, topology().isReplicated());
  }

  public void insert(InsertRequest insert, boolean replicated) {
    var unused =
        failingOver(replicated, connection -> topology().dispatcher().insert(connection, insert));
  }

  /**
   * Whether the query log shows that an insert whose answer was lost has succeeded. False when the
   * server keeps no such log, or hides it from this user.
   */
  public boolean hasLanded(InsertRequest insert) {
    ServerConnection first = connections.get(0);
    try {
      if (!runningQueries().ids(first, "query_id = " + literal(insert.id())).isEmpty()) {
        throw new ServerUnavailableException(
            "An earlier insert into " + insert.table() + " still runs.", false);
      }
      first.query("SYSTEM FLUSH LOGS");
      String sql =
          "SELECT 1 FROM system.query_log WHERE event_date >= yesterday() AND query_id = {id:String} AND type = 'QueryFinish'";
      return !first.query(sql, Map.of("id", insert.id()), Map.of()).isEmpty();
    } catch (RequestRefusedException e) {
      return false;
    }
  }

  private Topology topology() {
    Topology known = topology;
    if (known == null) {
      known = detect();
      topology = known;
    }
    return known;
  }

  /** A further address speaks for the first only if they share Walhouse's tables. */
  private Topology detect() {
    try {
      return detect(connections.get(0));
    } catch (ServerUnavailableException first) {
      for (ServerConnection other : connections.subList(1, connections.size())) {
        try {
          Topology found = detect(other);
          if (found.isReplicated()) {
            return found;
          }
        } catch (ServerUnavailableException | RequestRefusedException e) {
          first.addSuppressed(e);
        }
      }
      throw first;
    }
  }

  private Topology detect(ServerConnection connection) {
    ServerProfile server = ServerProfile.detect(connection, database, !cluster.isEmpty());
    var found = new Topology(server, new Dispatcher(server), database, cluster, connections.size());
    found.requireSharedState(connection);
    return found;
  }

  /** Sends no request, since the watchdog also watches those that detect the server. */
  private RunningQueries runningQueries() {
    Topology known = topology;
    return known == null ? RunningQueries.OF_ONE_SERVER : known.runningQueries();
  }

  private <T> T onAnyAddress(Function<ServerConnection, T> request) {
    return failingOver(topology().isReplicated(), request);
  }

  private <T> T failingOver(boolean mayFailOver, Function<ServerConnection, T> request) {
    if (!mayFailOver) {
      return request.apply(connections.get(0));
    }
    int first = preferred;
    for (int attempt = 1; ; attempt++) {
      int index = (first + attempt - 1) % connections.size();
      try {
        T result = request.apply(connections.get(index));
        preferred = index;
        return result;
      } catch (ServerUnavailableException e) {
        if (attempt == connections.size()) {
          throw e;
        }
      }
    }
  }

  @Override
  public void close() {
    connections.forEach(ServerConnection::close);
  }
}
