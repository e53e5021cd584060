package io.walhouse.sink.client;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/**
 * How the tables and views of one database get to every server.
 *
 * @param cluster the name in system.clusters of the servers that have the database, or empty
 */
public record Placement(Kind kind, String cluster) {
  static final Placement ONE_SERVER = new Placement(Kind.ONE_SERVER, "");

  /** Who carries DDL to the other servers. */
  public enum Kind {
    ONE_SERVER,
    /** Each statement names the cluster, and each table its path in Keeper. */
    ON_CLUSTER,
    /** The database does, and refuses both: a Replicated database, or one in ClickHouse Cloud. */
    BY_DATABASE
  }

  public boolean isReplicated() {
    return kind != Kind.ONE_SERVER;
  }

  /** What follows the name in DDL: nothing, or an ON CLUSTER clause with a space before it. */
  public String onCluster() {
    return kind == Kind.ON_CLUSTER ? " ON CLUSTER " + quote(cluster) : "";
  }

  /** The name that a MergeTree engine has here. Cloud turns it into its own, shared engine. */
  public String engineName(String family) {
    return isReplicated() ? "Replicated" + family : family;
  }

  /** A MergeTree engine for a table that has its own rows on each shard. */
  public String engineForRows(String family, List<String> arguments) {
    return engine(family, "'/clickhouse/tables/{uuid}/{shard}', '{replica}'", arguments);
  }

  /** A MergeTree engine for a small table of which every server of the cluster has all rows. */
  public String engineForState(String family, String... arguments) {
    return engine(family, "'/clickhouse/walhouse/{uuid}', '{shard}_{replica}'", List.of(arguments));
  }

  private String engine(String family, String path, List<String> arguments) {
    Stream<String> all =
        Stream.concat(kind == Kind.ON_CLUSTER ? Stream.of(path) : Stream.of(), arguments.stream());
    String list = all.collect(joining(", "));
    return engineName(family) + (list.isEmpty() ? "" : "(" + list + ")");
  }
}
