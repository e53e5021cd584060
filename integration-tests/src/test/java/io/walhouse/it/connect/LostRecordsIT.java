package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Records that never reach ClickHouse, and records that only seem to be lost. */
class LostRecordsIT extends ClusterTestBase {
  @Test
  void namesEveryTableThatLacksRecordsUntilItsCopyBegins() {
    List<String> tables = List.of("two", "idle", "recreated", "заказ", "товар", "dropped", "whole");
    tables.forEach(this::create);
    pipeline.start();
    tables.forEach(this::awaitEqual);
    List<String> topics =
        Stream.of("two", "idle", "recreated", "_____", "dropped", "whole")
            .map(this::topic)
            .toList();
    topics.forEach(this::awaitCommitted);
    rest.stop(pipeline.sink());

    for (String table : tables.subList(0, 5)) {
      pg.execute("UPDATE " + table + " SET v = 'lost in " + table + "' WHERE id <= 2");
    }
    pg.execute("UPDATE whole SET v = 'marker'");
    KafkaTopics.await(topic("whole"), "marker");
    KafkaTopics.expire(topic("two"));
    KafkaTopics.seek(pipeline.sink(), topic("idle"), KafkaTopics.end(topic("idle")));
    KafkaTopics.delete(topic("recreated"));
    KafkaTopics.expire(topic("_____"));
    ch.execute("DROP TABLE dropped SYNC");
    for (String table : List.of("two", "recreated", "заказ", "товар", "dropped")) {
      pg.execute("INSERT INTO " + table + " VALUES (101, 'after the gap')");
    }
    KafkaTopics.await(topic("recreated"), "after the gap");
    // The source's restart announces the idle table, and must itself look like no gap.
    pipeline.launch();

    String command =
        "`walhouse backfill public.dropped public.idle public.recreated public.two public.заказ public.товар --connect URL --connector %s`"
            .formatted(pipeline.source());
    Waits.await("a hold for each table").until(() -> pipeline.held().size() == 6);
    settings.sink.put("table.errors", "fail");
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains(command);

    // The command line of a JVM is not UTF-8 in every locale.
    pipeline.succeed("backfill", "--all");
    restartSink();
    tables.forEach(this::awaitEqual);
    topics.forEach(this::awaitCommitted);
    assertThat(ch.query("SELECT progress FROM _walhouse_links FINAL"))
        .noneMatch(row -> row.get(0).contains("BROKEN"));
  }

  @Test
  void aSinkWithANewNameNoticesTheLostEndOfAnIdleTable() {
    create("t");
    pipeline.start();
    awaitEqual("t");
    awaitCommitted(topic("t"));
    Map<String, String> config = new HashMap<>();
    rest.get("/connectors/" + pipeline.sink() + "/config")
        .properties()
        .forEach(setting -> config.put(setting.getKey(), setting.getValue().asText()));
    rest.stop(pipeline.sink());
    pg.execute("UPDATE t SET v = 'lost' WHERE id = 1");
    KafkaTopics.await(topic("t"), "lost");
    KafkaTopics.expire(topic("t"));

    String renamed = pipeline.sink() + "-2";
    config.put("name", renamed);
    config.put("table.errors", "fail");
    rest.put(renamed, config);
    try {
      obey(rest.awaitFailure(renamed));
      rest.restart(renamed);
      awaitEqual("t");
    } finally {
      rest.delete(renamed);
    }
  }

  @Test
  void noticesAClickHouseThatIsRestoredUnderIt() {
    try (var server = ClickHouseServer.start();
        var target = server.createDatabase()) {
      create("t");
      settings.sink.put("clickhouse.url", target.url());
      pipeline.start();
      Comparison equal = Comparison.ofTable(pg, target, "t");
      pipeline.awaitEqual(equal);
      server.takeSnapshot();
      pg.execute("UPDATE t SET v = 'after the snapshot' WHERE id = 1");
      pipeline.awaitEqual(equal);
      awaitCommitted(topic("t"));

      server.restoreSnapshot();
      obey(pipeline.awaitHold("has not received all changes"));
      pipeline.awaitEqual(equal);

      // A restore between a row and its position has the record read again, or else is a gap.
      server.takeSnapshot();
      pg.execute("UPDATE t SET v = 'just before the restore' WHERE id = 2");
      String arrived = "SELECT count() FROM t WHERE v = 'just before the restore'";
      Waits.await("the row")
          .pollInterval(Duration.ofMillis(1))
          .until(() -> target.number(arrived) > 0);
      server.restoreSnapshot();
      Waits.await("the row again, or a hold")
          .until(() -> target.number(arrived) > 0 || !pipeline.held().isEmpty());
      if (target.number(arrived) == 0) {
        obey(pipeline.awaitHold("has not received all changes"));
      }
      pipeline.awaitEqual(equal);
      pipeline.stop();
    }
  }

  @Test
  void aRouterOnTheSinkLosesNothingInAnOutageAndARebalance() {
    create("t");
    try (var proxy = TcpProxy.to(ch.server().port())) {
      settings.sink.putAll(
          Map.of(
              "clickhouse.url", ch.url(proxy),
              "buffer.max.bytes", "10000",
              "consumer.override.max.poll.records", "100",
              "transforms", "route",
              "transforms.route.type", "org.apache.kafka.connect.transforms.RegexRouter",
              "transforms.route.regex", ".*",
              "transforms.route.replacement", "routed"));
      pipeline.start();
      awaitEqual("t");
      awaitCommitted(topic("t"));

      proxy.refuse();
      pg.execute("INSERT INTO t SELECT g, md5(g::text) FROM generate_series(101, 3000) g");
      awaitLogged("RetriableException from SinkTask");
      create("u");
      awaitLogged("partitions: [" + topic("t") + "-0, " + topic("u") + "-0]");
      proxy.restore();
      awaitEqual("t", "u");
      awaitCommitted(topic("t"), topic("u"));
      assertNoGap();
    }
  }

  private void awaitLogged(String text) {
    Waits.await(text)
        .pollInterval(Duration.ofMillis(300))
        .until(() -> sinkLog().anyMatch(line -> line.contains(text)));
  }

  private Stream<String> sinkLog() {
    return SharedCluster.worker().output().lines().filter(line -> line.contains(pg.name()));
  }
}
