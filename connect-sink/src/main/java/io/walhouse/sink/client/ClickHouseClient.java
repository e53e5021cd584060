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
import java.util.stream.Stream;

/**
 * A thread-safe client. Each call is one attempt, and throws {@link ServerUnavailableException}
 * when another may succeed or a {@link RequestRefusedException} when a person must act. Statements
 * must name their tables' database: see {@link #table}.
 *
 * <p>Further addresses take over only for data that is replicated, since anything else would be
 * split between servers. For statements, a named cluster is the sign of that.
 */
public final class ClickHouseClient implements AutoCloseable {
  private static final Polling RUNNING_QUERIES = Polling.every(Duration.ofMillis(10));
  private static final Duration INSERT_TIMEOUT = Duration.ofSeconds(30);

  private final List<ServerConnection> connections;
  private final String database;
  private final String cluster;
  private final Set<String> sharedSources;
  private volatile int preferred;

  /** Does not connect yet. */
  public ClickHouseClient(SinkConfig config) {
    List<ServerAddress> addresses = config.addresses();
    connections = addresses.stream().map(address -> new ServerConnection(address, config)).toList();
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

  /** Empty without a cluster. */
  public String cluster() {
    return cluster;
  }

  /** What follows the name in DDL: nothing, or an ON CLUSTER clause with a space before it. */
  public String onCluster() {
    return cluster.isEmpty() ? "" : " ON CLUSTER " + quote(cluster);
  }

  /** A MergeTree engine for a small table of which every server of the cluster has all rows. */
  public String engineForState(String family, String... arguments) {
    Stream<String> replication =
        cluster.isEmpty()
            ? Stream.of()
            : Stream.of("'/clickhouse/walhouse/{uuid}'", "'{shard}_{replica}'");
    return (cluster.isEmpty() ? "" : "Replicated")
        + family
        + Stream.concat(replication, Stream.of(arguments)).collect(joining(", ", "(", ")"));
  }

  /** Checks the address, the login and the cluster's name. */
  public void ping() {
    execute("SELECT 1");
    if (!cluster.isEmpty() && shards(cluster) == 0) {
      throw new RequestRefusedException(
          RequestRefusedException.Reason.CLUSTER,
          "ClickHouse has no cluster " + cluster + ".",
          null);
    }
  }

  public int shards(String clusterName) {
    String sql = "SELECT uniqExact(shard_num) FROM system.clusters WHERE cluster = {name:String}";
    return Integer.parseInt(query(sql, Map.of("name", clusterName)).get(0).get(0));
  }

  /** The statement that would create the database, unless it exists. */
  public Optional<String> databaseCreation(String name) {
    return exists("SELECT 1 FROM system.databases WHERE name = " + literal(name))
        ? Optional.empty()
        : Optional.of("CREATE DATABASE IF NOT EXISTS " + quote(name) + onCluster());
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
    return send(!cluster.isEmpty(), connection -> connection.query(sql, parameters));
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
    connections.get(cluster.isEmpty() ? 0 : preferred).stream(sql, reader);
  }

  /** Whether a query has any row. */
  public boolean exists(String sql) {
    return !query(sql + " LIMIT 1").isEmpty();
  }

  /**
   * Waits for the running queries that meet a condition on system.processes. False if time ran out.
   */
  public boolean awaitRunning(String condition, Duration timeout) {
    String running = "SELECT query_id FROM system.processes WHERE query_id != queryID() AND ";
    List<List<String>> ids = query(running + condition);
    String stillRunning =
        running
            + ids.stream()
                .map(row -> literal(row.get(0)))
                .collect(joining(", ", "query_id IN (", ")"));
    return ids.isEmpty()
        || RUNNING_QUERIES.atMost(timeout).untilOrInterrupted(() -> !exists(stillRunning));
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
    insert(insert, !cluster.isEmpty());
  }

  public void insert(InsertRequest insert, boolean replicated) {
    var unused =
        send(
            replicated,
            connection -> {
              connection.insert(insert);
              return insert;
            });
  }

  /**
   * Whether the query log shows that an insert whose answer was lost has succeeded. False when the
   * server keeps no such log, or hides it from this user.
   */
  public boolean hasLanded(InsertRequest insert) {
    ServerConnection first = connections.get(0);
    try {
      if (first.isRunning(insert.id())) {
        throw new ServerUnavailableException(
            "An earlier insert into " + insert.table() + " still runs.", false);
      }
      first.query("SYSTEM FLUSH LOGS", Map.of());
      String sql =
          "SELECT 1 FROM system.query_log WHERE event_date >= yesterday() AND query_id = {id:String} AND type = 'QueryFinish'";
      return !first.query(sql, Map.of("id", insert.id())).isEmpty();
    } catch (RequestRefusedException e) {
      return false;
    }
  }

  private <T> T send(boolean mayFailOver, Function<ServerConnection, T> request) {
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
