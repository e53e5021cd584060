package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Topics that the broker really compacts while the sink is away. */
class CompactionIT extends ClusterTestBase {
  private static final Map<String, String> COMPACTED =
      Map.of(
          "topic.creation.default.cleanup.policy", "compact",
          "topic.creation.default.segment.ms", "100",
          "topic.creation.default.min.cleanable.dirty.ratio", "0");

  @Test
  void aTombstoneDeletesItsRowAndNothingNeededIsRemoved() {
    List<String> tables = List.of("t", "emptied", "заказ", "товар");
    tables.forEach(this::create);
    pg.execute(
        "CREATE TABLE keyless (n int)",
        "ALTER TABLE keyless REPLICA IDENTITY FULL",
        "INSERT INTO keyless VALUES (1), (1), (2)");
    settings.source.putAll(COMPACTED);
    pipeline.start();
    tables.forEach(this::awaitEqual);
    awaitEqual("keyless");
    rest.stop(pipeline.sink());

    pg.execute(
        "TRUNCATE emptied",
        "INSERT INTO keyless VALUES (1), (3), (3)",
        "DELETE FROM keyless WHERE n = 2",
        "UPDATE заказ SET v = 'one' WHERE id = 1",
        "UPDATE товар SET v = 'other' WHERE id = 1",
        "UPDATE t SET v = 'first' WHERE id < 10",
        "UPDATE t SET v = 'second' WHERE id < 10",
        "DELETE FROM t WHERE id IN (5, 50)",
        "INSERT INTO t VALUES (50, 'again')");
    KafkaTopics.await(topic("t"), "again");
    awaitCompaction("t", "\"op\":\"d\"");
    awaitCompaction("_____", "\"v\":\"old 1\"", "заказ");
    rest.resume(pipeline.sink());

    tables.forEach(this::awaitEqual);
    awaitEqual("keyless");
    assertNoGap();
  }

  @Test
  void mappedRecordsSurviveToo() {
    List.of("t", "hidden").forEach(this::create);
    pg.execute("ALTER TABLE hidden REPLICA IDENTITY FULL");
    settings.source.putAll(COMPACTED);
    settings.mapper =
        """
        {"data": [
          {"source_table": "t", "dest_table": "u", "remap": {"key": "k-{id}", "w": "{v}"}},
          {"source_table": "t", "dest_table": "same"},
          {"source_table": "hidden", "mode": "append", "exclude": "id"}]}""";
    pipeline.start();
    Comparison mapped =
        Comparison.ofQueries(
            pg, "SELECT 'k-' || id AS key, v AS w FROM t", ch, "SELECT * FROM u_current");
    pipeline.awaitEqual(mapped);
    rest.stop(pipeline.sink());

    pg.execute("INSERT INTO hidden VALUES (4711, 'new')", "DELETE FROM t WHERE id = 5");
    KafkaTopics.await(topic("t"), "\"op\":\"d\"");
    awaitCompaction("t", "\"op\":\"d\"");
    rest.resume(pipeline.sink());

    pipeline.awaitEqual(mapped);
    pipeline.awaitEqual(Comparison.ofTables(pg, "t", ch, "same_current"));
    pipeline.awaitEqual(
        Comparison.ofQueries(pg, "SELECT v FROM hidden", ch, "SELECT v FROM hidden"));
    assertThat(KafkaTopics.all(topic("hidden")))
        .noneMatch(record -> record.key().contains("\"id\""));
    assertNoGap();
  }

  private void awaitCompaction(String table, String gone) {
    awaitCompaction(table, gone, table);
  }

  /** Only a later record closes the segment that is to be compacted. */
  private void awaitCompaction(String topic, String gone, String table) {
    Waits.await("compaction")
        .pollInterval(Duration.ofMillis(300))
        .failFast(pipeline::assertHealthy)
        .until(
            () -> {
              pg.execute("UPDATE " + table + " SET v = random()::text WHERE id = 100");
              return KafkaTopics.all(topic(topic)).stream()
                  .noneMatch(record -> String.valueOf(record.value()).contains(gone));
            });
  }
}
