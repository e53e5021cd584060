package io.walhouse.standalone.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Json;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.InsertRequest;
import io.walhouse.sink.client.RequestRefusedException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * One of the standalone's own tables in ClickHouse. It is created whenever it is found missing.
 *
 * @param definition is asked for only then, since it depends on the server
 */
record InternalTable(ClickHouseClient server, String name, Supplier<String> definition) {

  String quoted() {
    return server.table(name);
  }

  /** A table that does not exist has no rows. */
  List<List<String>> query(String sql, Map<String, ?> parameters) {
    try {
      return server.query(sql, parameters);
    } catch (RequestRefusedException e) {
      requireMissing(e);
      return List.of();
    }
  }

  void insert(Map<String, ?> row) {
    InsertRequest insert =
        InsertRequest.of(
            quoted(),
            List.copyOf(row.keySet()),
            "JSONEachRow",
            out -> out.write(Json.write(row).getBytes(UTF_8)));
    try {
      server.insert(insert);
    } catch (RequestRefusedException e) {
      requireMissing(e);
      server.createDatabaseIfMissing();
      server.execute(
          "CREATE TABLE IF NOT EXISTS "
              + quoted()
              + server.placement().onCluster()
              + " "
              + definition.get());
      server.insert(insert);
    }
  }

  private static void requireMissing(RequestRefusedException refusal) {
    if (refusal.reason() != RequestRefusedException.Reason.MISSING_TABLE) {
      throw refusal;
    }
  }
}
