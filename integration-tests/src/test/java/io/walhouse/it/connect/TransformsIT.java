package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.compare.Comparison;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Converters, transforms and names that stand between the source and the sink. */
class TransformsIT extends ClusterTestBase {
  private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";

  @Test
  void jsonWithoutSchemasLosesNothing() {
    for (Map<String, String> side : List.of(settings.source, settings.sink)) {
      for (String part : List.of("key", "value")) {
        side.put(part + ".converter", JSON);
        side.put(part + ".converter.schemas.enable", "false");
      }
    }
    settings.mapper =
        """
        {"data": [{"source_table": "t"}, {"source_table": "t", "dest_table": "again"},
          {"source_table": "keyless"}]}""";
    assertFollows();
    pipeline.awaitEqual(Comparison.ofTables(pg, "t", ch, "again_current"));
    assertThat(KafkaTopics.all(topic("keyless")))
        .noneMatch(record -> record.value().contains("payload"));
  }

  /** As when only the worker's settings turn schemas off, which the source cannot see. */
  @Test
  void recordsWithNoSchemaAtAllNeedTheirTable() {
    create("t");
    for (Map<String, String> side : List.of(settings.source, settings.sink)) {
      side.put("value.converter", JSON);
      side.put("value.converter.schemas.enable", "false");
    }
    settings.source.putAll(
        Map.of(
            "transforms", "drop",
            "transforms.drop.type", "org.apache.kafka.connect.transforms.DropHeaders",
            "transforms.drop.headers", "walhouse.schema"));
    pipeline.launch();
    assertThat(pipeline.awaitHold("have no schema")).contains("Create the table");

    ch.execute(
        "CREATE TABLE t (id Int32, v Nullable(String), _version UInt128, _deleted UInt8) ENGINE = ReplacingMergeTree(_version, _deleted) ORDER BY id");
    pg.execute("DELETE FROM t WHERE id > 50", "UPDATE t SET v = NULL WHERE id = 1");
    pipeline.awaitEqual(
        Comparison.ofQueries(pg, "SELECT * FROM t", ch, "SELECT id, v FROM t FINAL"));
    assertNoGap();
  }

  @Test
  void fieldsMayBeAddedToEnvelopes() {
    settings.sink.putAll(
        Map.of(
            "transforms", "add,trim",
            "transforms.add.type", "org.apache.kafka.connect.transforms.InsertField$Value",
            "transforms.add.topic.field", "from_topic",
            "transforms.trim.type", "org.apache.kafka.connect.transforms.ReplaceField$Value",
            "transforms.trim.exclude", "ts_ms"));
    assertFollows();
  }

  private void assertFollows() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n numeric(30,10), f real, d float8, at timestamptz, b bytea, l bigint[])",
        "INSERT INTO t SELECT g, 12345678901234567890.0123456789, 1.1, 'NaN', now(), '\\x00ff', '{9007199254740993}' FROM generate_series(1, 5) g",
        "CREATE TABLE keyless (n int)",
        "ALTER TABLE keyless REPLICA IDENTITY FULL",
        "INSERT INTO keyless VALUES (1), (1), (2)");
    pipeline.start();
    awaitEqual("t", "keyless");
    pg.execute(
        "ALTER TABLE t RENAME n TO m",
        "DELETE FROM t WHERE id = 2",
        "UPDATE t SET d = 1e300 WHERE id = 3",
        "TRUNCATE keyless",
        "INSERT INTO keyless VALUES (7), (7), (8)",
        "DELETE FROM keyless WHERE n = 8");
    awaitEqual("t", "keyless");
    assertNoGap();
  }

  @Test
  void aTableWhoseTopicWouldCollideGetsAnother() {
    create("\"a.b\"");
    pipeline.start();
    Comparison dotted = Comparison.ofTables(pg, "\"a.b\"", ch, "`a.b_current`");
    pipeline.awaitEqual(dotted);
    pipeline.stop();

    create("a_b");
    pg.execute("UPDATE \"a.b\" SET v = 'in its own topic'");
    pipeline.launch();
    awaitEqual("a_b");
    pipeline.awaitEqual(dotted);
    KafkaTopics.await(topic("a.b"), "in its own topic");

    pg.execute("DROP TABLE \"a.b\"");
    KafkaTopics.await(topic("a.b"), "\"DROP\"");
    pipeline.launch();
    pg.execute("DELETE FROM a_b WHERE id > 50");
    awaitEqual("a_b");
    assertNoGap();
  }
}
