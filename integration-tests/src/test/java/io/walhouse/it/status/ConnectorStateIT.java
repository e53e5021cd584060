package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A command that edits a connector's offset leaves it in the state that it had. */
class ConnectorStateIT {
  @Test
  void neitherACommandNorItsInterruptionChangesTheState() {
    ConnectRest rest = SharedCluster.worker().rest();
    try (var pg = SharedServers.POSTGRES.createDatabase();
        var ch = SharedServers.CLICKHOUSE.createDatabase();
        var pipeline = new ConnectPipeline(new PipelineSettings(pg, ch))) {
      pg.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (0), (1)");
      pipeline.start();
      pipeline.succeed("backfill", "--wait");
      Comparison rows = Comparison.ofTable(pg, ch, "t");
      pipeline.awaitEqual(rows);
      Supplier<String> state = () -> rest.status(pipeline.source()).at("/connector/state").asText();

      rest.stop(pipeline.source());
      // An empty table would be copied again without a command.
      ch.execute("DELETE FROM t WHERE id = 1");
      assertThat(pipeline.succeed("backfill", "t"))
          .contains("is stopped", pipeline.source() + "/resume");
      assertThat(pipeline.succeed("resync")).contains("is stopped");
      assertThat(state.get()).isEqualTo("STOPPED");
      rest.resume(pipeline.source());
      pipeline.awaitEqual(rows);

      try (WalhouseProcess command = pipeline.command("backfill", "t")) {
        Waits.await("the stop")
            .pollInterval(Duration.ofMillis(5))
            .until(() -> state.get().equals("STOPPED") || !command.isAlive());
        command.terminate();
      }
      rest.awaitRunning(pipeline.source());
      pg.execute("INSERT INTO t VALUES (2)");
      pipeline.awaitEqual(rows);
    }
  }
}
