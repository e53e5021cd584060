package io.walhouse.sink.client;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Has ClickHouse acknowledge an insert only once most replicas have it, so that the rows survive
 * the loss of the replica that took them. A Distributed table waits for all active replicas, since
 * a read through it cannot be given a {@link SyncedSession}.
 *
 * <p>The number is counted here, because the server's {@code insert_quorum=auto} waits for a second
 * replica even if the table has only one.
 */
final class InsertQuorum {

  /** The cluster, and then the database and the table as groups. */
  private static final Pattern DISTRIBUTED =
      Pattern.compile("(?s)Distributed\\(%1$s, (%1$s), (%1$s)".formatted(NamedTable.LITERAL));

  private final RecentAnswers<NamedTable, Integer> known = new RecentAnswers<>();

  /** {@code insert} gets the settings for its table. */
  <T> T run(ServerConnection server, NamedTable table, Function<Map<String, String>, T> insert) {
    int quorum = known.get(table, () -> count(server, table));
    try {
      return insert.apply(
          quorum < 2
              ? Map.of()
              : Map.of("insert_quorum", String.valueOf(quorum), "insert_quorum_parallel", "1"));
    } catch (ServerUnavailableException | RequestRefusedException e) {
      known.forget(table);
      throw e;
    }
  }

  private static int count(ServerConnection server, NamedTable table) {
    Matcher distributed = DISTRIBUTED.matcher(engine(server, table));
    if (!distributed.lookingAt()) {
      return ReplicaCounts.of(server, table).map(ReplicaCounts::majority).orElse(0);
    }
    NamedTable local = NamedTable.of(distributed);
    return ReplicaCounts.of(
            server,
            local.database().isEmpty() ? new NamedTable(table.database(), local.name()) : local)
        .map(replicas -> Math.max(replicas.majority(), replicas.active()))
        .orElse(0);
  }

  private static String engine(ServerConnection server, NamedTable table) {
    List<List<String>> rows =
        server.query("SELECT engine_full FROM system.tables WHERE " + table.inSystemTable());
    return rows.isEmpty() ? "" : rows.get(0).get(0);
  }
}
