package io.walhouse.it.connect;

import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.KafkaBroker;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Order(2)
@Tag("long")
class FailoverIT {
  private static final List<String> TABLES = List.of("keyed", "keyless");

  private final PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
  private final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();

  /** Whichever worker has the source at first, one of the two kills meets it. */
  @Test
  void survivesTheKillOfEachWorkerAndOfTheBroker() {
    pg.execute(
        "CREATE TABLE keyed (id int PRIMARY KEY, v text)",
        "CREATE TABLE keyless (id int, v text)",
        "ALTER TABLE keyless REPLICA IDENTITY FULL",
        "CREATE INDEX ON keyless (id)");
    var settings = new PipelineSettings(pg, ch);
    settings.sink.put("tasks.max", "2");
    try (pg;
        ch;
        var broker = KafkaBroker.start()) {
      ConnectWorker.Group group = SharedCluster.group(broker);
      try (var first = group.start();
          var second = group.start()) {
        new ConnectPipeline(settings, first.rest()).start();
        try (var writer = BackgroundWriter.lastingChanges(pg, TABLES)) {
          awaitFlow(writer);
          first.kill();
          awaitFlow(writer);
          first.restart();
          second.kill();
          awaitFlow(writer);
          broker.kill();
          writer.awaitRounds(5);
          broker.restart();
          awaitFlow(writer);
        }
        var survivor = new ConnectPipeline(settings, first.rest());
        TABLES.forEach(table -> survivor.awaitEqual(Comparison.ofTable(pg, ch, table)));
      }
    }
  }

  /** Waits until rows written from now on have arrived in both tables. */
  private void awaitFlow(BackgroundWriter writer) {
    writer.awaitRounds(5);
    for (String table : TABLES) {
      long last = pg.number("SELECT max(id) FROM " + table);
      Waits.await("new rows in " + table)
          .pollInterval(Duration.ofMillis(250))
          .ignoreExceptionsInstanceOf(IllegalStateException.class)
          .until(() -> ch.number("SELECT ifNull(max(id), 0) FROM " + table + "_current") > last);
    }
  }
}
