package io.walhouse.sink.client;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Sends each request with all that the kind of server calls for. One server needs only settings,
 * and so does Cloud, except for a DELETE.
 */
final class Dispatcher {
  private final ServerProfile.Kind kind;
  private final RequestSettings settings;
  private final InsertQuorum quorum = new InsertQuorum();

  Dispatcher(ServerProfile server) {
    kind = server.kind();
    settings = new RequestSettings(server);
  }

  RequestSettings settings() {
    return settings;
  }

  /** {@code request} sends the statement, with the settings that it is given. */
  <T> T statement(ServerConnection server, String sql, Function<Map<String, String>, T> request) {
    String verb = ClickHouseSql.verb(sql);
    if (kind != ServerProfile.Kind.SINGLE && verb.equals("DELETE")) {
      NamedTable.targetOf(sql).ifPresent(table -> MutationGate.require(server, table));
    }
    return send(server, sql, settings.forStatement(verb), request);
  }

  InsertRequest insert(ServerConnection server, InsertRequest insert) {
    return send(
        server,
        "INSERT INTO " + insert.table(),
        settings.forRows(insert.settings()),
        all -> {
          server.insert(insert, all);
          return insert;
        });
  }

  private <T> T send(
      ServerConnection server,
      String sql,
      Map<String, String> usual,
      Function<Map<String, String>, T> request) {
    if (kind != ServerProfile.Kind.CLUSTERED) {
      return request.apply(usual);
    }
    Function<Map<String, String>, T> synced =
        forQuorum ->
            SyncedSession.run(
                server,
                NamedTable.readBy(sql),
                forSession -> {
                  Map<String, String> all = new HashMap<>(usual);
                  all.putAll(forQuorum);
                  all.putAll(forSession);
                  return request.apply(all);
                });
    Optional<NamedTable> written =
        sql.startsWith("INSERT") ? NamedTable.targetOf(sql) : Optional.empty();
    return written.isPresent() ? quorum.run(server, written.get(), synced) : synced.apply(Map.of());
  }
}
