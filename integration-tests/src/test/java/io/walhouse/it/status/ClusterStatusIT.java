package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.compare.Comparison;
import org.junit.jupiter.api.Test;

class ClusterStatusIT {

  @Test
  void showsTheConnectorsTheSlotAHoldAndWhatFailed() {
    try (var pg = SharedServers.POSTGRES.createDatabase();
        var ch = SharedServers.CLICKHOUSE.createDatabase();
        var pipeline = HostKind.CONNECT.create(new PipelineSettings(pg, ch))) {
      pg.execute(
          "CREATE TABLE t (id int PRIMARY KEY, price numeric(9, 2))",
          "INSERT INTO t VALUES (1, 1)");
      pipeline.start();
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, "t"));
      try (var status = pipeline.command("status", "--json")) {
        assertThat(status.awaitExit()).as(status::output).isZero();
        JsonNode report = MonitoredStandalone.json(status.output());
        assertThat(report.path("connectors").findValuesAsText("state"))
            .containsExactly("streaming", "streaming");
        assertThat(report.path("retained_wal_bytes").asLong()).isPositive();
      }
      pg.execute("INSERT INTO t VALUES (2, 'NaN')");
      pipeline.awaitHold("price");
      try (var status = pipeline.command("status")) {
        assertThat(status.awaitExit()).isOne();
        assertThat(status.output())
            .containsPattern("State +held")
            .contains("Table public.t is held", "price", "Fix:");
      }
      pg.execute("DROP PUBLICATION " + pg.name());
      pipeline.awaitFailure();
      try (var status = pipeline.command("status")) {
        assertThat(status.awaitExit()).isOne();
        assertThat(status.output())
            .containsPattern("State +failed")
            .contains("walhouse resync")
            .doesNotContain("io.walhouse");
      }
    }
  }
}
