package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Cluster;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.Servers;
import io.walhouse.it.support.Settings;
import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The four built archives on the oldest release of Connect, with its default plugin discovery. */
class OldestReleaseIT {

  @Test
  void copiesMapsStreamsAndBackfills() {
    ConnectWorker.Group group =
        Cluster.group(Cluster.BROKER, ConnectWorker.archive("debezium-plugin"));
    try (var pg = Servers.POSTGRES.createDatabase();
        var ch = Servers.CLICKHOUSE.createDatabase();
        var worker =
            group
                .withRelease(Cluster.OLDEST_CONNECT)
                .withSettings(Map.of("plugin.discovery", "hybrid_warn"))
                .start()) {
      assertThat(worker.rest().get("/").path("version").asText()).isEqualTo(Cluster.OLDEST_CONNECT);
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

      // An empty table would be copied again without a command.
      ch.execute("DELETE FROM u WHERE id < 50");
      pipeline.succeed("backfill", "t");
      pipeline.awaitEqual(comparison);

      // The source flattens with a transform of Debezium's archive.
      Map<String, String> flat = ConnectorConfigs.source("postgres-cdc-connector", pg);
      List.of("topic.prefix", "slot.name", "publication.name")
          .forEach(key -> flat.put(key, "flat_" + pg.name()));
      flat.put("table.include.list", "public.t");
      worker.rest().put("flat", flat);
      assertThat(Topics.read("flat_" + pg.name() + ".public.t", 1).get(0).value())
          .contains("\"__op\":\"r\"");
    }
  }
}
