package io.walhouse.it.upgrade;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.WalPositions;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** This build goes on from what an earlier release has stored. */
@Tag(HostKind.BOTH)
class UpgradeIT {
  private static final String RELEASE = "0.1.0";
  private static final String LATER =
      """
    UPDATE orders SET note = 'later' WHERE id = 2;
    DELETE FROM orders WHERE id = 5;
    DELETE FROM visits WHERE ctid = (SELECT min(ctid::text)::tid FROM visits WHERE n = 1);
    UPDATE events SET status = 'later' WHERE id = 1;
    INSERT INTO us VALUES (3, 'Cy');
    DELETE FROM archive WHERE id = 3;
    INSERT INTO archive VALUES (4, 'four');
    DELETE FROM employees WHERE id = 1;
    UPDATE stock SET n = 0 WHERE id IN (1, 60)
    """;

  private PostgresDatabase pg;
  private ClickHouseDatabase ch;
  private PipelineUnderTest pipeline;

  @AfterEach
  void remove() {
    pipeline.close();
    pg.close();
    ch.close();
  }

  @OnEachHost
  void resumesWithoutANewCopy(HostKind host) throws IOException {
    StoredSample sample =
        StoredSample.JSON.readValue(StoredSample.file(RELEASE, host).toFile(), StoredSample.class);
    PipelineSettings settings =
        StoredSample.createDatabases(sample.database(), SharedServers.POSTGRES);
    pg = settings.postgres;
    ch = settings.clickHouse;
    pipeline = host.create(settings);
    SampleRenumbering renumbering = restorePostgres(sample);
    sample.tables().forEach(table -> restore(table, renumbering));
    if (pipeline instanceof ConnectPipeline connect) {
      restoreKafka(sample, renumbering, connect);
    }
    String untouched =
        """
    SELECT (SELECT max(_version) FROM orders WHERE id = 1), (SELECT max(_version) FROM visits WHERE n = 3),
           (SELECT max(_version) FROM customers WHERE name = 'Ann'), (SELECT max(_version) FROM people WHERE name = 'Kim')""";
    List<List<String>> versions = ch.query(untouched);

    pg.execute(LATER);
    pipeline.start();
    awaitEqual();
    JsonNode jobs = StoredSample.jobs(pipeline);
    assertThat(jobs.findValuesAsText("status")).hasSize(10).containsOnly("completed", "paused");
    JsonNode paused = jobs.get(1);
    assertThat(paused.path("status").asText()).isEqualTo("paused");
    assertThat(paused.path("processed_rows").asInt()).isBetween(1, 59);

    pipeline.succeed("backfill", "--resume", paused.path("id").asText(), "--wait");
    pg.execute("INSERT INTO stock VALUES (61, 61)");
    awaitEqual();
    pipeline.succeed("verify");
    assertThat(StoredSample.jobs(pipeline).findValuesAsText("status"))
        .hasSize(10)
        .containsOnly("completed");
    assertThat(ch.query(untouched)).isEqualTo(versions);

    pg.execute("TRUNCATE eu", "ALTER TABLE orders RENAME note TO remark", "DELETE FROM visits");
    awaitEqual();
  }

  private void awaitEqual() {
    for (String table : List.of("orders", "stock", "visits")) {
      String columns = table.equals("orders") ? "* REPLACE (toInt32(code) AS code)" : "*";
      awaitSame("SELECT * FROM " + table, "SELECT " + columns + " FROM " + table + "_current");
    }
    awaitSame(
        "SELECT id, name FROM eu UNION ALL SELECT id, name FROM us",
        "SELECT id, name FROM customers_current");
    awaitSame(
        "SELECT 'p-' || id AS key, name, 'main' AS shop FROM employees",
        "SELECT * FROM people_current");
    awaitSame(
        "SELECT * FROM archive UNION ALL VALUES (1, 'one'), (2, 'two'), (3, 'three')",
        "SELECT * FROM archive_current");
    awaitSame(
        """
    SELECT * FROM (VALUES (1, 'copied', 'r'), (2, 'copied', 'r'), (1, 'streamed', 'u'), (3, 'queued', 'c'),
                          (2, NULL, 'd'), (1, 'later', 'u')) log (id, status, _op)""",
        "SELECT id, status, _op FROM events");
  }

  private void awaitSame(String inPostgres, String inClickHouse) {
    pipeline.awaitEqual(Comparison.ofQueries(pg, inPostgres, ch, inClickHouse));
  }

  /** Runs the sample's history, and leaves a slot at a position after all of the sample's. */
  private SampleRenumbering restorePostgres(StoredSample sample) {
    pg.execute(
        StoredSample.text("1-copied.sql"),
        StoredSample.text("2-streamed.sql"),
        StoredSample.text("3-queued.sql"));
    pg.execute(
        "CREATE PUBLICATION "
            + pg.name()
            + " FOR TABLE "
            + pg.value(
                "SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = 'public'"),
        "COMMENT ON PUBLICATION " + pg.name() + " IS 'Managed by Walhouse'");
    WalPositions.advancePast(pg, sample.lsn());
    long lsn =
        pg.number(
            "SELECT lsn - '0/0' FROM pg_create_logical_replication_slot('"
                + pg.name()
                + "', 'pgoutput')");
    return new SampleRenumbering(sample.numbers(), pg, lsn);
  }

  private void restore(StoredSample.Table table, SampleRenumbering renumbering) {
    ch.execute(table.ddl());
    for (JsonNode row : table.rows()) {
      if (table.name().equals("_walhouse_offsets")) {
        ((ObjectNode) row)
            .put(
                "value",
                renumbering.offset(StoredSample.parse(row.path("value").asText())).toString());
      } else if (table.name().equals("_walhouse_sources")) {
        ((ObjectNode) row).put("state", renumbering.text(row.path("state").asText()));
      }
    }
    if (!table.rows().isEmpty()) {
      ch.query(
          table.rows().stream()
              .map(JsonNode::toString)
              .collect(joining("\n", "INSERT INTO " + table.name() + " FORMAT JSONEachRow\n", "")),
          Map.of("optimize_on_insert", "0"));
    }
  }

  private static void restoreKafka(
      StoredSample sample, SampleRenumbering renumbering, ConnectPipeline connect) {
    SampleTopics.write(sample.topics(), renumbering);
    connect.createStopped();
    alter(
        connect.source(),
        sample.offsets().stream()
            .map(
                stored ->
                    Map.of(
                        "partition",
                        stored.get("partition"),
                        "offset",
                        renumbering.offset(stored.get("offset")))));
    alter(
        connect.sink(),
        sample.topics().stream()
            .map(
                topic ->
                    Map.of(
                        "partition",
                        Map.of("kafka_topic", topic.name(), "kafka_partition", 0),
                        "offset",
                        Map.of("kafka_offset", topic.first()))));
  }

  private static void alter(String connector, Stream<?> offsets) {
    String body = StoredSample.JSON.valueToTree(Map.of("offsets", offsets.toList())).toString();
    SharedCluster.worker()
        .rest()
        .sendOnceStable("PATCH", "/connectors/" + connector + "/offsets", body)
        .orThrow();
  }
}
