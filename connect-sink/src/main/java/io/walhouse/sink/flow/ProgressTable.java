package io.walhouse.sink.flow;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Json;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Insert;
import io.walhouse.sink.client.Refusal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The table of {@link Progress}. It lies beside the rows, so a restore takes both back together.
 * Any task may write to it: the highest position stays.
 */
final class ProgressTable {
  private static final int FORMAT = 1;

  private final ClickHouse server;
  private final String table;

  ProgressTable(ClickHouse server) {
    this.server = server;
    table = server.table("_walhouse_links");
  }

  Map<Progress.Key, Progress> read() {
    Map<Progress.Key, Progress> all = new HashMap<>();
    try {
      for (List<String> row :
          server.query("SELECT chain, destination, format, progress FROM " + table + " FINAL")) {
        if (Integer.parseInt(row.get(2)) != FORMAT) {
          throw new Problem(table + " was written by a newer Walhouse.", "Run that version.");
        }
        all.put(new Progress.Key(row.get(0), row.get(1)), Json.read(row.get(3), Progress.class));
      }
    } catch (Refusal e) {
      requireMissing(e);
    }
    return all;
  }

  /** False where the next read may reach a replica that has yet to get the last write. */
  boolean readsItsWrites() {
    return server.cluster().isEmpty();
  }

  long uptimeMillis() {
    return Long.parseLong(server.query("SELECT uptime()").get(0).get(0)) * 1000;
  }

  void write(Map<Progress.Key, Progress> rows) {
    StringBuilder lines = new StringBuilder();
    rows.forEach((key, progress) -> lines.append(line(key, progress)).append('\n'));
    Insert insert =
        Insert.of(
            table,
            List.of("chain", "destination", "version", "format", "progress"),
            "JSONCompactEachRow",
            out -> out.write(lines.toString().getBytes(UTF_8)));
    try {
      server.insert(insert);
    } catch (Refusal e) {
      requireMissing(e);
      create();
      server.insert(insert);
    }
  }

  private static String line(Progress.Key key, Progress progress) {
    long rank =
        switch (progress.state()) {
          case WHOLE -> 0;
          case ENDED -> 1;
          case BROKEN -> 2;
        };
    var version =
        new Version(progress.position().run(), progress.position().sequence() << 2 | rank);
    return Json.write(
        List.of(key.chain(), key.destination(), version.toString(), FORMAT, Json.write(progress)));
  }

  private void create() {
    server.createDatabaseIfMissing();
    server.execute(
        """
        CREATE TABLE IF NOT EXISTS %s%s (chain String, destination String, version UInt128, format UInt16, progress String)
        ENGINE = %s ORDER BY (chain, destination)
        SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, old_parts_lifetime = 30
        """
            .formatted(
                table, server.onCluster(), server.engineForState("ReplacingMergeTree", "version")));
  }

  private static void requireMissing(Refusal refusal) {
    if (refusal.reason() != Refusal.Reason.MISSING_TABLE) {
      throw refusal;
    }
  }
}
