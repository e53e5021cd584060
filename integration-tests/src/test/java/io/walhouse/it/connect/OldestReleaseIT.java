package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.compare.Comparison;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The four built archives on the oldest release of Connect, with its default plugin discovery. */
@Tag("long")
class OldestReleaseIT {

  @Test
  void copiesMapsStreamsAndBackfills() {
    ConnectWorker.Group group =
        SharedCluster.group(SharedCluster.BROKER, ConnectWorker.archive("debezium-plugin"));
    try (var pg = SharedServers.POSTGRES.createDatabase();
        var ch = SharedServers.CLICKHOUSE.createDatabase();
        var worker =
            group
                .withRelease(SharedCluster.OLDEST_CONNECT)
                .withSettings(Map.of("plugin.discovery", "hybrid_warn"))
                .start()) {
      assertThat(worker.rest().get("/").path("version").asText())
          .isEqualTo(SharedCluster.OLDEST_CONNECT);
      pg.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v text, n numeric(6,2))",
          "INSERT INTO t SELECT g, 'old', g / 4.0 FROM generate_series(1, 100) g");
      var settings = new PipelineSettings(pg, ch);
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
      assertThat(KafkaTopics.read("flat_" + pg.name() + ".public.t", 1).get(0).value())
          .contains("\"__op\":\"r\"");
    }
  }
}
