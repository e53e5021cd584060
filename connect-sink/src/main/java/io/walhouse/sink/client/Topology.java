package io.walhouse.sink.client;

import static io.walhouse.sink.client.ClickHouseSql.literal;

import io.walhouse.sink.client.ServerProfile.Kind;
import java.util.List;

/**
 * What follows from a {@link ServerProfile} and the client's own settings.
 *
 * @param database that of the address
 * @param cluster the setting {@code clickhouse.cluster}
 * @param addresses how many the client has
 */
record Topology(
    ServerProfile server, Dispatcher dispatcher, String database, String cluster, int addresses) {
  private static final String CLOUD_CLUSTER = "default";

  /** Whether Walhouse's own tables are on every server, so that any address can take over. */
  boolean isReplicated() {
    return server.kind() == Kind.CLOUD || server.inReplicatedDatabase() || !cluster.isEmpty();
  }

  boolean reachesSeveralServers() {
    return server.balanced() || (addresses > 1 && isReplicated());
  }

  RunningQueries runningQueries() {
    String all =
        !cluster.isEmpty()
            ? cluster
            : server.kind() == Kind.CLOUD
                ? CLOUD_CLUSTER
                : server.inReplicatedDatabase() ? database : "";
    return new RunningQueries(all, server.balanced());
  }

  /** Refuses a database whose tables would have different rows from one request to the next. */
  Placement placement(ServerConnection connection, String name) {
    if (server.kind() != Kind.CLUSTERED) {
      return server.kind() == Kind.CLOUD
          ? new Placement(Placement.Kind.BY_DATABASE, "")
          : Placement.ONE_SERVER;
    }
    String replicates = "SELECT 1 FROM system.databases WHERE engine = 'Replicated' AND name = ";
    if (!connection.query(replicates + literal(name)).isEmpty()) {
      if (reachesSeveralServers() && shards(connection, name) > 1) {
        throw refusal(
            RequestRefusedException.Reason.SHARDED_DATABASE,
            "the Replicated database " + name + " has several shards");
      }
      return new Placement(Placement.Kind.BY_DATABASE, name);
    }
    if (!cluster.isEmpty()) {
      return new Placement(Placement.Kind.ON_CLUSTER, cluster);
    }
    if (reachesSeveralServers()) {
      throw refusal(
          RequestRefusedException.Reason.PLAIN_DATABASE,
          "tables in the database " + name + " would not be replicated");
    }
    return Placement.ONE_SERVER;
  }

  /** Refuses to keep Walhouse's state where only some of its requests would find it. */
  void requireSharedState(ServerConnection connection) {
    if (!reachesSeveralServers()) {
      return;
    }
    var unused = placement(connection, database);
    List<List<String>> plain =
        connection.query(
            "SELECT name FROM system.tables WHERE startsWith(name, '_walhouse_') AND engine IN ('MergeTree', 'ReplacingMergeTree') AND database = "
                + literal(database));
    if (!plain.isEmpty()) {
      throw refusal(
          RequestRefusedException.Reason.PLAIN_STATE,
          database + "." + plain.get(0).get(0) + " is not replicated");
    }
  }

  static int shards(ServerConnection connection, String clusterName) {
    String sql = "SELECT uniqExact(shard_num) FROM system.clusters WHERE cluster = ";
    return Integer.parseInt(connection.query(sql + literal(clusterName)).get(0).get(0));
  }

  private static RequestRefusedException refusal(
      RequestRefusedException.Reason reason, String problem) {
    return new RequestRefusedException(
        reason, "Requests reach several ClickHouse servers, and " + problem + ".", null);
  }
}
