package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Cluster;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.Servers;
import io.walhouse.it.support.Settings;
import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.ConnectWorker;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * The first release that can stop a connector and edit its offsets, with Connect's default plugin
 * discovery.
 */
class OldestReleaseIT {
  private static final String RELEASE = "3.6.2";

  @Test
  void copiesMapsStreamsAndBackfills() {
    ConnectWorker.Group group =
        Cluster.group(Cluster.BROKER, ConnectWorker.stockDebezium(Cluster.STOCK_DEBEZIUM));
    try (var pg = Servers.POSTGRES.createDatabase();
        var ch = Servers.CLICKHOUSE.createDatabase();
        var worker =
            group
                .withRelease(RELEASE)
                .withSettings(Map.of("plugin.discovery", "hybrid_warn"))
                .start()) {
      assertThat(worker.rest().get("/").path("version").asText()).isEqualTo(RELEASE);
      pg.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v text, n numeric(6,2))",
          "INSERT INTO t SELECT g, 'old', g / 4.0 FROM generate_series(1, 100) g");
      var settings = new Settings(pg, ch);
      settings.mapper = "{\"data\": [{\"source_table\": \"t\", \"dest_table\": \"u\"}]}";
      var pipeline = new ConnectPipeline(settings, worker.rest());
      Comparison comparison = Comparison.ofTables(pg, "t", ch, "u_current");
      pipeline.start();
      pipeline.awaitEqual(comparison);

      pg.execute("UPDATE t SET v = NULL WHERE id < 10", "DELETE FROM t WHERE id > 90");
      pipeline.awaitEqual(comparison);

      ch.execute("TRUNCATE u");
      pipeline.succeed("backfill", "t");
      pipeline.awaitEqual(comparison);
    }
  }
}
