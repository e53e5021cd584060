package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.FastJvmStart;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The walkthrough of docs/connect.md, on a worker with the four built archives and a slow flush.
 */
@Tag("long")
class WalkthroughIT {
  private static final String SOURCE = "postgres-cdc-connector";
  private static final String REPORT =
      """
      CREATE TABLE report (id String, username String, product String, response_message String,
        op String, _ingested_at DateTime DEFAULT now())
      ENGINE = ReplacingMergeTree(_ingested_at) ORDER BY id""";
  private static final Map<String, String> KAFKAS_DEFAULTS =
      Map.of("offset.flush.interval.ms", "60000");

  private final PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
  private final ClickHouseDatabase byEngine = SharedServers.CLICKHOUSE.createDatabase();
  private final ClickHouseDatabase bySink = SharedServers.CLICKHOUSE.createDatabase();
  private ConnectRest rest;

  @Test
  void endsInTheKafkaEngineAndInOurSink() throws IOException {
    try (pg;
        byEngine;
        bySink;
        ConnectWorker worker =
            SharedCluster.group(SharedCluster.BROKER, ConnectWorker.archive("debezium-plugin"))
                .withSettings(KAFKAS_DEFAULTS)
                .start()) {
      rest = worker.rest();
      pg.execute(
          """
          CREATE TABLE public.report (id TEXT PRIMARY KEY, username TEXT NOT NULL,
            product TEXT NOT NULL, response_message TEXT NOT NULL DEFAULT '')""",
          """
          INSERT INTO public.report (id, username, product, response_message) VALUES
          ('1', 'alice', 'product-a', 'success'), ('2', 'bob', 'product-b', 'success')""");
      post(SOURCE);
      KafkaTopics.read("pgserver.public.report", 2);
      createKafkaEngine();
      bySink.execute(REPORT);
      post("report-sink");
      awaitReport("1,alice,product-a,success,r", "2,bob,product-b,success,r");

      pg.execute("UPDATE public.report SET response_message = 'updated response' WHERE id = '1'");
      awaitReport("1,alice,product-a,updated response,u", "2,bob,product-b,success,r");

      byEngine.execute("TRUNCATE report");
      bySink.execute("TRUNCATE report");
      backfill();
      awaitReport("1,alice,product-a,updated response,r", "2,bob,product-b,success,r");

      pg.execute("DELETE FROM public.report WHERE id = '2'");
      awaitRows(bySink, "1,alice,product-a,updated response,r");
      awaitRows(byEngine, "1,alice,product-a,updated response,r", "2,,,,d");

      assertDebeziumsOwnConnectorRuns();
    }
  }

  /** This shares the walkthrough's worker, because a worker takes long to start. */
  private void assertDebeziumsOwnConnectorRuns() {
    Map<String, Set<String>> plugins = rest.plugins();
    assertThat(
            List.of(
                "io.debezium.connector.postgresql.PostgresConnector",
                "io.debezium.transforms.ExtractNewRecordState"))
        .allSatisfy(
            plugin ->
                assertThat(plugins.get(plugin)).containsExactly(SharedCluster.SHIPPED_DEBEZIUM));

    rest.put("debezium", ConnectorConfigs.source("debezium-postgres", pg));
    assertThat(KafkaTopics.read(pg.name() + ".public.report", 1).get(0).value())
        .contains("\"version\":\"" + SharedCluster.SHIPPED_DEBEZIUM + "\"", "updated response");
  }

  /** Sends the file as it is, but for the addresses and logins of the compose file. */
  private void post(String connector) throws IOException {
    rest.post(
        Files.readString(ConnectorConfigs.file(connector))
            .replace("hostname\": \"postgres", "hostname\": \"" + pg.server().host())
            .replace("5432", String.valueOf(pg.server().port()))
            .replace("dbname\": \"postgres", "dbname\": \"" + pg.name())
            .replace("\"user\"", "\"" + pg.server().user() + "\"")
            .replace("\"password\"", "\"" + pg.server().password() + "\"")
            .replace("http://default:password@clickhouse:8123/default", bySink.url()));
    rest.awaitRunning(connector);
  }

  private void createKafkaEngine() {
    byEngine.execute(
        """
        CREATE TABLE report_queue (id String, username String, product String,
          response_message String, __op String) ENGINE = Kafka
        SETTINGS kafka_broker_list = '%s', kafka_topic_list = 'pgserver.public.report',
          kafka_group_name = 'clickhouse-consumer-group', kafka_format = 'JSONEachRow',
          kafka_skip_broken_messages = 1"""
            .formatted(SharedCluster.BROKER.bootstrapServers()),
        REPORT,
        """
        CREATE MATERIALIZED VIEW report_mv TO report AS
        SELECT id, username, product, response_message, __op AS op FROM report_queue""");
  }

  private void backfill() {
    try (var command =
        WalhouseProcess.start(
            null, Map.of(), FastJvmStart.FLAGS, "backfill", "report", "--connect", rest.url())) {
      assertThat(command.awaitExit()).as(command::output).isZero();
    }
  }

  private void awaitReport(String... rows) {
    awaitRows(bySink, rows);
    awaitRows(byEngine, rows);
  }

  private void awaitRows(ClickHouseDatabase database, String... rows) {
    String query = "SELECT * EXCEPT (_ingested_at) FROM report FINAL ORDER BY id";
    Waits.await("the report")
        .pollInterval(Duration.ofMillis(200))
        .failFast(() -> List.of(SOURCE, "report-sink").forEach(rest::assertHealthy))
        .untilAsserted(
            () ->
                assertThat(database.query(query))
                    .map(row -> String.join(",", row))
                    .containsExactly(rows));
  }
}
