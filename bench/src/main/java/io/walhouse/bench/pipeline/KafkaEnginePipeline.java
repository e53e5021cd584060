package io.walhouse.bench.pipeline;

import static java.util.stream.Collectors.joining;

import io.debezium.connector.postgresql.PostgresConnector;
import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.Waits;
import java.util.List;
import java.util.Map;

/**
 * Stock Debezium, flattened to JSON without schemas as in the walkthrough, read by ClickHouse's
 * Kafka engine. It gets larger batches than by default, and a producer tuned like Walhouse's.
 */
final class KafkaEnginePipeline implements MeasuredPipeline {
  private static final Map<String, String> STOCK =
      Map.ofEntries(
          Map.entry("connector.class", PostgresConnector.class.getName()),
          Map.entry("plugin.name", "pgoutput"),
          Map.entry("decimal.handling.mode", "string"),
          Map.entry("time.precision.mode", "isostring"),
          Map.entry("max.batch.size", "8192"),
          Map.entry("max.queue.size", "32768"),
          Map.entry("poll.interval.ms", "20"),
          Map.entry("producer.override.compression.type", "lz4"),
          Map.entry("producer.override.batch.size", "1048576"),
          Map.entry("producer.override.linger.ms", "50"));

  private final TrialDatabases databases;
  private final KafkaCluster cluster;

  KafkaEnginePipeline(TrialDatabases databases) {
    this.databases = databases;
    cluster = new KafkaCluster(databases, List.of(), ConnectWorker.archive("debezium-plugin"));
  }

  @Override
  public void prepare() {
    Map<String, String> settings =
        ConnectorConfigs.source("postgres-cdc-connector", databases.source());
    settings.putAll(STOCK);
    settings.put("table.include.list", "public." + databases.table());
    cluster.createSource(settings);
    // The engine is given a topic that exists, so that it does not spend timed seconds finding it.
    databases.workload().shape().addSentinel(databases.source());
    databases.source().execute("DELETE FROM " + databases.table());
    createTables();
    String seen = "SELECT count() FROM stored WHERE _deleted";
    Waits.await("the Kafka engine").until(() -> databases.target().number(seen) > 0);
    cluster.stopSource(expectedTables());
  }

  private void createTables() {
    String columns =
        databases
            .target()
            .query(
                "DESCRIBE postgresql(%s)".formatted(databases.sourceArguments(databases.table())))
            .stream()
            .map(column -> column.get(0) + " " + column.get(1).replace("64(6)", "64(6, 'UTC')"))
            .collect(joining(", "));
    databases
        .target()
        .execute(
            """
            CREATE TABLE queue (%s, __op String) ENGINE = Kafka
            SETTINGS kafka_broker_list = '%s', kafka_topic_list = '%s.public.%s',
              kafka_group_name = 'bench', kafka_format = 'JSONEachRow', kafka_flush_interval_ms = 1000,
              date_time_input_format = 'best_effort', input_format_json_empty_as_default = 1"""
                .formatted(
                    columns,
                    cluster.bootstrapServers(),
                    databases.source().name(),
                    databases.table()),
            """
            CREATE TABLE stored (%s, _version UInt64, _deleted UInt8)
            ENGINE = ReplacingMergeTree(_version, _deleted) ORDER BY (%s)"""
                .formatted(columns, databases.workload().shape().key(databases.source())),
            "CREATE VIEW live AS SELECT * EXCEPT (_version, _deleted) FROM stored FINAL",
            """
            CREATE MATERIALIZED VIEW pipe TO stored AS
            SELECT * EXCEPT (__op), _offset AS _version, __op = 'd' AS _deleted FROM queue""");
  }

  @Override
  public List<Long> startBeforeTiming() {
    return cluster.processes();
  }

  @Override
  public RunningPipeline launch() {
    return cluster.resumeSource(KafkaCluster.SOURCE);
  }

  @Override
  public List<ExpectedTable> expectedTables() {
    return List.of(new ExpectedTable(databases.table(), "stored", "live"));
  }

  @Override
  public void close() {
    cluster.close();
  }
}
