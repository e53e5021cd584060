package io.walhouse.sink.client;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs a statement on a replica that has first fetched every earlier insert into the replicated
 * tables that it reads.
 *
 * <p>A balancer may send the statement to another server than the one that was synced. An HTTP
 * session exists on one server only, so all requests name one. Any other server turns them away
 * without running them, and they are sent again.
 */
final class SyncedSession {
  private static final int SESSIONS = 8;
  private static final int SENDS = 12;

  private final ServerConnection server;
  private final String id = UUID.randomUUID().toString();

  private SyncedSession(ServerConnection server) {
    this.server = server;
  }

  /** {@code statement} gets the parameters that tie it to the synced replica. */
  static <T> T run(
      ServerConnection server, Set<NamedTable> read, Function<Map<String, String>, T> statement) {
    return read.isEmpty()
        ? statement.apply(Map.of())
        : untilFound(SESSIONS, () -> new SyncedSession(server).syncAndRun(read, statement));
  }

  private <T> T syncAndRun(Set<NamedTable> read, Function<Map<String, String>, T> statement) {
    String replicated =
        "SELECT database, table FROM system.tables WHERE database IN (%s) AND (%s) AND engine LIKE 'Replicated%%'"
            .formatted(
                read.stream().map(table -> literal(table.database())).collect(joining(", ")),
                read.stream().map(NamedTable::inSystemTable).collect(joining(" OR ")));
    List<List<String>> tables = server.query(replicated, Map.of(), Map.of("session_id", id));
    if (tables.isEmpty()) {
      return statement.apply(Map.of());
    }
    Map<String, String> sameServer = Map.of("session_id", id, "session_check", "1");
    for (List<String> table : tables) {
      String sync =
          "SYSTEM SYNC REPLICA %s LIGHTWEIGHT"
              .formatted(ClickHouseSql.quote(table.get(0), table.get(1)));
      var unused = untilFound(SENDS, () -> server.query(sync, Map.of(), sameServer));
    }
    return untilFound(SENDS, () -> statement.apply(sameServer));
  }

  private static <T> T untilFound(int attempts, Supplier<T> request) {
    for (int attempt = 1; ; attempt++) {
      try {
        return request.get();
      } catch (ServerUnavailableException e) {
        if (!e.missedSession() || attempt == attempts) {
          throw e;
        }
      }
    }
  }
}
