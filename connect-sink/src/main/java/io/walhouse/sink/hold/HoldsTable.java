package io.walhouse.sink.hold;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.sink.catalog.FsyncSettings;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.InsertRequest;
import io.walhouse.sink.client.RequestRefusedException;
import java.util.Comparator;
import java.util.List;

/**
 * The table {@code _walhouse_holds}, which has a row for each {@link StoredHold}. It is created
 * with the first.
 */
public final class HoldsTable {
  private static final int FORMAT = 1;

  private final ClickHouseClient server;
  private final String table;

  public HoldsTable(ClickHouseClient server) {
    this.server = server;
    table = server.table("_walhouse_holds");
  }

  /**
   * The holds of a sink that have not been released, oldest first. A user who may not read the
   * table could not have stored any.
   */
  public List<StoredHold> open(String sink) {
    try {
      return server
          .query(
              "SELECT format, hold FROM %s FINAL WHERE sink = %s AND NOT released"
                  .formatted(table, literal(sink)))
          .stream()
          .map(this::parse)
          .sorted(Comparator.comparingLong(StoredHold::sinceMillis))
          .toList();
    } catch (RequestRefusedException e) {
      if (e.reason() == RequestRefusedException.Reason.MISSING_TABLE
          || e.reason() == RequestRefusedException.Reason.PRIVILEGE) {
        return List.of();
      }
      throw e;
    }
  }

  private StoredHold parse(List<String> row) {
    if (Integer.parseInt(row.get(0)) > FORMAT) {
      throw new ActionableException(
          table + " was written by a newer Walhouse.", "Run that version.");
    }
    return Json.read(row.get(1), StoredHold.class);
  }

  /** Also proves that this user can read the table, as {@link #open} assumes. */
  public void create() {
    server.createDatabaseIfMissing();
    server.execute(
        "CREATE TABLE IF NOT EXISTS %s%s (sink String, id String, revision UInt64, released Bool, format UInt16, hold String) ENGINE = %s ORDER BY (sink, id) SETTINGS %s"
            .formatted(
                table,
                server.placement().onCluster(),
                server.placement().engineForState("ReplacingMergeTree", "revision"),
                FsyncSettings.SETTINGS));
    var unused = server.exists("SELECT hold FROM " + table);
  }

  public void save(StoredHold hold) {
    String row =
        Json.write(
            List.of(
                hold.sink(),
                hold.id(),
                hold.status().revision(),
                hold.status().released(),
                FORMAT,
                Json.write(hold)));
    server.insert(
        InsertRequest.of(
            table,
            List.of("sink", "id", "revision", "released", "format", "hold"),
            "JSONCompactEachRow",
            out -> out.write(row.getBytes(UTF_8))));
  }
}
