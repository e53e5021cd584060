package io.walhouse.sink.client;

import static io.walhouse.sink.client.ClickHouseSql.literal;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What kind of server an address leads to, and what it allows this user. A client asks once.
 *
 * @param inReplicatedDatabase the database of the address has the engine Replicated
 * @param balanced requests to the address may reach different servers
 */
record ServerProfile(
    String version,
    Kind kind,
    boolean inReplicatedDatabase,
    boolean balanced,
    Map<String, SettingConstraint> constraints) {
  private static final int OLDEST_YEAR = 24;
  private static final int OLDEST_MONTH = 8;

  /** A balancer over two servers passes for one server once in 2,000 times. */
  private static final int BALANCER_PROBES = 12;

  /** It needs no privilege and no setting, and so works for any user on any release. */
  private static final String QUERY =
      """
      SELECT %s, version(), (SELECT count() FROM system.databases WHERE name = %s AND engine = 'Replicated'),
        zookeeperSessionUptime() > 0 OR (SELECT count() FROM system.databases WHERE engine = 'Replicated') > 0
          OR (SELECT count() FROM system.tables WHERE (engine LIKE 'Replicated%%' OR engine = 'Distributed')
            AND database IN (SELECT name FROM system.databases WHERE engine IN ('Atomic', 'Ordinary'))) > 0
      FROM system.settings WHERE name = 'cloud_mode' OR name = 'max_query_size' OR %s
      """;

  enum Kind {
    /** No table of it has anything to do with another server. */
    SINGLE,
    /** It has Keeper or a cluster, so any table may be replicated or distributed. */
    CLUSTERED,
    /** ClickHouse Cloud, whose servers share every table. */
    CLOUD
  }

  static ServerProfile detect(ServerConnection server, String database, boolean namesCluster) {
    List<List<String>> rows =
        server.query(
            QUERY.formatted(SettingConstraint.COLUMNS, literal(database), SettingConstraint.ANY));
    Map<String, SettingConstraint> constraints = SettingConstraint.parse(rows);
    List<String> facts = rows.get(0).subList(5, 8);
    SettingConstraint cloudMode = constraints.get("cloud_mode");
    Kind kind =
        cloudMode != null && cloudMode.value().equals("1")
            ? Kind.CLOUD
            : namesCluster || facts.get(2).equals("1") ? Kind.CLUSTERED : Kind.SINGLE;
    boolean balanced = kind == Kind.CLOUD || (kind == Kind.CLUSTERED && isBalancer(server));
    var profile =
        new ServerProfile(facts.get(0), kind, facts.get(1).equals("1"), balanced, constraints);
    if (!profile.isAtLeast(OLDEST_YEAR, OLDEST_MONTH)) {
      throw new RequestRefusedException(
          RequestRefusedException.Reason.VERSION,
          "ClickHouse %s is too old: Walhouse needs %d.%d or later."
              .formatted(profile.version, OLDEST_YEAR, OLDEST_MONTH),
          null);
    }
    return profile;
  }

  private static boolean isBalancer(ServerConnection address) {
    Set<String> servers = new HashSet<>();
    for (int probe = 0; probe < BALANCER_PROBES && servers.size() < 2; probe++) {
      servers.add(address.queryAndDisconnect("SELECT serverUUID()").get(0).get(0));
    }
    return servers.size() > 1;
  }

  boolean isAtLeast(int year, int month) {
    String[] parts = version.split("\\.", -1);
    return Integer.parseInt(parts[0]) * 100 + Integer.parseInt(parts[1]) >= year * 100 + month;
  }
}
