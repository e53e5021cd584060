package io.walhouse.sink.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.contract.RowVersion;
import io.walhouse.sink.catalog.FsyncSettings;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.InsertRequest;
import io.walhouse.sink.client.RequestRefusedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The table {@code _walhouse_links}, which holds each {@link LinkPosition}. It is in the same
 * database as the rows, so a restore takes both back together. Any task may write to it, and the
 * highest position stays.
 */
final class LinksTable {
  private static final int FORMAT = 1;

  private final ClickHouseClient server;
  private final String table;

  LinksTable(ClickHouseClient server) {
    this.server = server;
    table = server.table("_walhouse_links");
  }

  Map<LinkPosition.Key, LinkPosition> read() {
    Map<LinkPosition.Key, LinkPosition> all = new HashMap<>();
    try {
      for (List<String> row :
          server.query("SELECT chain, destination, format, progress FROM " + table + " FINAL")) {
        if (Integer.parseInt(row.get(2)) != FORMAT) {
          throw new ActionableException(
              table + " was written by a newer Walhouse.", "Run that version.");
        }
        all.put(
            new LinkPosition.Key(row.get(0), row.get(1)),
            Json.read(row.get(3), LinkPosition.class));
      }
    } catch (RequestRefusedException e) {
      requireMissing(e);
    }
    return all;
  }

  long uptimeMillis() {
    return Long.parseLong(server.query("SELECT uptime()").get(0).get(0)) * 1000;
  }

  void write(Map<LinkPosition.Key, LinkPosition> rows) {
    StringBuilder lines = new StringBuilder();
    rows.forEach((key, progress) -> lines.append(line(key, progress)).append('\n'));
    InsertRequest insert =
        InsertRequest.of(
            table,
            List.of("chain", "destination", "version", "format", "progress"),
            "JSONCompactEachRow",
            out -> out.write(lines.toString().getBytes(UTF_8)));
    try {
      server.insert(insert);
    } catch (RequestRefusedException e) {
      requireMissing(e);
      create();
      server.insert(insert);
    }
  }

  private static String line(LinkPosition.Key key, LinkPosition progress) {
    long rank =
        switch (progress.state()) {
          case WHOLE -> 0;
          case ENDED -> 1;
          case BROKEN -> 2;
        };
    var version =
        new RowVersion(progress.position().run(), progress.position().sequence() << 2 | rank);
    return Json.write(
        List.of(key.chain(), key.destination(), version.toString(), FORMAT, Json.write(progress)));
  }

  private void create() {
    server.createDatabaseIfMissing();
    server.execute(
        """
        CREATE TABLE IF NOT EXISTS %s%s (chain String, destination String, version UInt128, format UInt16, progress String)
        ENGINE = %s ORDER BY (chain, destination)
        SETTINGS %s%s
        """
            .formatted(
                table,
                server.placement().onCluster(),
                server.placement().engineForState("ReplacingMergeTree", "version"),
                FsyncSettings.SETTINGS,
                server.furtherTableSetting("old_parts_lifetime = 30")));
  }

  private static void requireMissing(RequestRefusedException refusal) {
    if (refusal.reason() != RequestRefusedException.Reason.MISSING_TABLE) {
      throw refusal;
    }
  }
}
