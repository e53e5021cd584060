package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Older records that reach the sink after newer ones. */
class OutOfOrderRecordsIT extends ClusterTestBase {
  @Test
  void aRenamedTablesNewTopicWaitsForItsOldOne() {
    List<String> tables = List.of("emptied", "widened", "followed");
    tables.forEach(this::create);
    settings.mapper =
        """
        {"data": [{"source_table": "emptied", "dest_table": "e"},
          {"source_table": "widened", "dest_table": "w"}, {"source_table": "followed"}]}""";
    settings.sink.put("tasks.max", "2");
    settings.sink.put(
        "consumer.override.partition.assignment.strategy",
        "org.apache.kafka.clients.consumer.RoundRobinAssignor");
    pipeline.start();
    awaitEqual("followed");
    awaitEqualIn("emptied", "e");
    awaitEqualIn("widened", "w");
    rest.stop(pipeline.sink());

    tables.forEach(table -> pg.execute("UPDATE " + table + " SET v = 'under the old name'"));
    tables.forEach(table -> KafkaTopics.await(topic(table), "under the old name"));
    tables.forEach(table -> pg.execute("ALTER TABLE " + table + " RENAME TO " + table + "_2"));
    pg.execute("TRUNCATE emptied_2", "ALTER TABLE widened_2 ADD n int");
    for (String table : tables) {
      pg.execute("INSERT INTO " + table + "_2 VALUES (101, 'under the new name')");
      KafkaTopics.await(topic(table + "_2"), "under the new name");
    }
    pg.execute("UPDATE widened_2 SET n = 7 WHERE id = 1");

    // The old topics come as late as they can: the sink has read the new ones before it has them.
    settings.sink.put("topics.regex", pg.name() + "\\..*_2");
    pipeline.launch();
    tables.forEach(table -> pipeline.awaitLog("public." + table + "_2 waits for its last records"));
    settings.sink.remove("topics.regex");
    pipeline.launch();

    awaitEqualIn("emptied_2", "e");
    awaitEqualIn("widened_2", "w");
    awaitEqual("followed_2");
    assertThat(ch.query("SHOW TABLES LIKE 'followed'")).isEmpty();
    assertNoGap();
  }

  private void awaitEqualIn(String table, String destination) {
    pipeline.awaitEqual(Comparison.ofTables(pg, table, ch, destination + "_current"));
  }

  @Test
  void rewoundOffsetsTakeNoReaderBack() {
    List.of("t", "before").forEach(this::create);
    pipeline.start();
    List.of("t", "before").forEach(this::awaitEqual);
    pg.execute("TRUNCATE t", "INSERT INTO t VALUES (500, 'after the truncate')");
    awaitEqual("t");
    pg.execute(
        "ALTER TABLE t ADD n int", "UPDATE t SET n = 1", "ALTER TABLE before RENAME TO after");
    List.of("t", "after").forEach(this::awaitEqual);
    String[] topics = Stream.of("t", "before", "after").map(this::topic).toArray(String[]::new);
    awaitCommitted(topics);

    rest.stop(pipeline.sink());
    settings.sink.put("consumer.override.max.poll.records", "5");
    Stream.of(topics).forEach(topic -> KafkaTopics.seek(pipeline.sink(), topic, 0));
    pipeline.launch();
    Waits.await("the replay")
        .pollInterval(Duration.ofMillis(1))
        .failFast(pipeline::assertHealthy)
        .until(
            () -> {
              assertThat(ch.query("SELECT id, v, n FROM t_current"))
                  .containsExactly(List.of("500", "after the truncate", "1"));
              assertThat(ch.number("SELECT count() FROM after_current")).isEqualTo(100);
              assertThat(ch.query("SHOW TABLES LIKE 'before%'")).isEmpty();
              return Stream.of(topics)
                  .allMatch(
                      topic ->
                          KafkaTopics.committed(pipeline.sink(), topic) >= KafkaTopics.end(topic));
            });
    assertNoGap();
  }

  @Test
  void theSourcesOffsetsMayBeDeletedAfterAResync() {
    List<String> tables = List.of("t", "u");
    tables.forEach(this::create);
    pipeline.start();
    tables.forEach(this::awaitEqual);
    pipeline.succeed("resync");
    pg.execute("UPDATE t SET v = 'in the second epoch'", "UPDATE u SET v = 'in the second epoch'");
    tables.forEach(this::awaitEqual);

    rest.stop(pipeline.source());
    rest.sendOnceStable("DELETE", "/connectors/" + pipeline.source() + "/offsets", "").orThrow();
    pg.execute("DELETE FROM t WHERE id > 90", "UPDATE u SET v = 'without offsets'");
    rest.resume(pipeline.source());

    assertThat(pipeline.awaitHold("public.t")).contains("walhouse resync");
    obey(pipeline.awaitHold("public.u"));
    tables.forEach(this::awaitEqual);
    pg.execute("UPDATE t SET v = 'at last'");
    awaitEqual("t");
    awaitCommitted(topic("t"), topic("u"));
  }
}
