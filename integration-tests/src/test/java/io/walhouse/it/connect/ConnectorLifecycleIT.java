package io.walhouse.it.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.tools.attach.VirtualMachine;
import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What operators do to any connector, and what they expect of it. */
class ConnectorLifecycleIT extends ClusterTestBase {
  /** Two megabytes that do not compress. */
  private static final String LARGE =
      "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 65536) g)";

  @Test
  void losesNothingThroughPausesRestartsAndRebalances() {
    List<String> tables = List.of("a", "b", "c");
    tables.forEach(this::create);
    settings.sink.put("tasks.max", "3");
    settings.sink.put(
        "consumer.override.partition.assignment.strategy",
        "org.apache.kafka.clients.consumer.CooperativeStickyAssignor");
    pipeline.start();
    Waits.await("three tasks with a table each")
        .ignoreExceptions()
        .until(() -> KafkaTopics.members(pipeline.sink()).size() == 3);

    try (var writer = BackgroundWriter.lastingChanges(pg, tables)) {
      for (String connector : List.of(pipeline.sink(), pipeline.source())) {
        rest.pause(connector);
        writer.awaitRounds(5);
        rest.resume(connector);
        writer.awaitRounds(5);
        rest.restart(connector);
        writer.awaitRounds(5);
      }
      rest.sendOnceStable("POST", "/connectors/" + pipeline.sink() + "/tasks/1/restart", "")
          .orThrow();
      writer.awaitRounds(5);
      settings.sink.put("tasks.max", "2");
      pipeline.launch();
      writer.awaitRounds(5);
    }
    awaitEqual("a", "b", "c");
  }

  @Test
  void sitsOutAnOutageInItsGroupAndCommitsOnlyWhatIsConfirmed() {
    create("t");
    try (var proxy = TcpProxy.to(ch.server().port())) {
      settings.sink.put("clickhouse.url", ch.url(proxy));
      settings.sink.put("buffer.max.bytes", "10000");
      settings.sink.put("consumer.override.max.poll.interval.ms", "10000");
      pipeline.start();
      awaitEqual("t");
      awaitAllCommitted();
      List<String> members = KafkaTopics.members(pipeline.sink());
      long confirmed = KafkaTopics.end(topic("t"));

      proxy.refuse();
      pg.execute("INSERT INTO t SELECT g, md5(g::text) FROM generate_series(101, 5000) g");
      Waits.await("an outage longer than the poll interval")
          .pollInterval(Duration.ofSeconds(1))
          .during(Duration.ofSeconds(12))
          .untilAsserted(
              () -> {
                assertThat(KafkaTopics.members(pipeline.sink())).isEqualTo(members);
                assertThat(KafkaTopics.committed(pipeline.sink(), topic("t")))
                    .isLessThanOrEqualTo(confirmed);
              });

      proxy.restore();
      awaitEqual("t");
      awaitAllCommitted();
      assertThat(KafkaTopics.members(pipeline.sink())).isEqualTo(members);
    }
  }

  @Test
  void sendsOnlyTheBadRecordToTheDeadLetterQueue() {
    String queue = pg.name() + "-dead";
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, n numeric(5,2))");
    settings.sink.putAll(
        Map.of(
            "errors.tolerance", "all",
            "errors.deadletterqueue.topic.name", queue,
            "errors.deadletterqueue.topic.replication.factor", "1",
            "errors.deadletterqueue.context.headers.enable", "true"));
    pipeline.start();
    awaitEqual("t");

    pg.execute("INSERT INTO t VALUES (1, 1.5), (2, 'NaN'), (3, 3.5)");
    pipeline.awaitEqual(Comparison.ofTables(pg, "t WHERE id <> 2", ch, "t_current"));
    awaitAllCommitted();

    assertThat(KafkaTopics.end(queue)).isOne();
    var letter = KafkaTopics.read(queue, 1).get(0);
    assertThat(letter.key()).endsWith("{\"id\":2}}");
    byte[] why = letter.headers().lastHeader("__connect.errors.exception.message").value();
    assertThat(new String(why, UTF_8)).contains("column n of public.t", "id=2");
  }

  @Test
  void carriesALargeRowAndNamesTheLimitThatOneExceeds() {
    create("t");
    pipeline.start();
    pg.execute("INSERT INTO t VALUES (101, " + LARGE + ")");
    awaitEqual("t");

    KafkaTopics.set(topic("t"), "max.message.bytes", "1000000");
    pg.execute("INSERT INTO t VALUES (102, " + LARGE + "), (103, 'after it')");
    assertThat(pipeline.awaitFailure()).contains(topic("t"), "max.message.bytes");

    KafkaTopics.set(topic("t"), "max.message.bytes", "8000000");
    settings.source.put("producer.override.max.request.size", "1000000");
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains(topic("t"), "producer.override.max.request.size");

    settings.source.clear();
    pipeline.launch();
    awaitEqual("t");
  }

  @Test
  void appliesAMapperFileOnTheSinksSide(@TempDir Path directory) throws Exception {
    create("t");
    Path mapper =
        Files.writeString(
            directory.resolve("mapper.json"),
            """
            {"data": [{"source_table": "t", "dest_table": "u", "remap": {"id": "{id}", "w": "is {v}"}}]}""");
    settings.sink.putAll(
        Map.of(
            "transforms", "m",
            "transforms.m.type", "io.walhouse.transforms.ApplyMapper",
            "transforms.m.mapper.file", mapper.toString()));
    pipeline.start();
    pg.execute("UPDATE t SET v = 'new' WHERE id < 5", "DELETE FROM t WHERE id = 7");

    pipeline.awaitEqual(
        Comparison.ofQueries(
            pg, "SELECT id, 'is ' || v AS w FROM t", ch, "SELECT * FROM u_current"));
  }

  @Test
  void appendsAPlainTopic() {
    String topic = pg.name() + "_clicks";
    ch.execute("CREATE TABLE " + topic + " (page String, n Int64) ENGINE = MergeTree ORDER BY n");
    KafkaTopics.send(
        topic, null, "{\"page\": \"a\", \"n\": 9007199254740993}", "{\"page\": \"b\", \"n\": 2}");
    settings.sink.put("topics.regex", topic);
    settings.sink.put("value.converter", "org.apache.kafka.connect.storage.StringConverter");
    pipeline.launch();

    pipeline.awaitEqual(
        Comparison.ofTables(
            pg, "(VALUES ('a', 9007199254740993), ('b', 2)) AS sent (page, n)", ch, topic));
  }

  @Test
  void takesNewTypesFromAMapperOnTheSinksSide() {
    String mapper = "{\"data\": [{\"source_table\": \"t\", \"types\": {\"n\": \"String\"}}]}";
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n numeric(5,2))",
        "INSERT INTO t VALUES (1, 'NaN'), (2, 1.25)");
    settings.sink.put("table.errors", "fail");
    pipeline.launch();
    assertThat(pipeline.awaitFailure())
        .contains("column n of public.t", "id=1", "table.errors=hold");
    assertThat(KafkaTopics.committed(pipeline.sink(), topic("t")))
        .as("not past the row after BEGIN")
        .isLessThan(2);

    settings.sink.putAll(
        Map.of(
            "transforms",
            "m",
            "transforms.m.type",
            "io.walhouse.transforms.ApplyMapper",
            "transforms.m.mapper.json",
            mapper));
    pipeline.launch();
    pipeline.awaitEqual(
        Comparison.ofQueries(pg, "SELECT id, n::text FROM t", ch, "SELECT * FROM t_current"));
  }

  @Test
  @SuppressWarnings("BanJNDI") // The address is that of the test's own worker.
  void showsBothTasksOnJmx() throws Exception {
    create("t");
    pipeline.start();
    awaitEqual("t");
    VirtualMachine worker = VirtualMachine.attach(String.valueOf(SharedCluster.worker().pid()));
    try (JMXConnector jmx =
        JMXConnectorFactory.connect(new JMXServiceURL(worker.startLocalManagementAgent()))) {
      MBeanServerConnection beans = jmx.getMBeanServerConnection();
      ObjectName source = bean(beans, pipeline.source());
      ObjectName sink = bean(beans, pipeline.sink());
      Waits.await("the counters")
          .untilAsserted(
              () -> {
                assertThat(beans.getAttribute(sink, "Rows")).isEqualTo(100L);
                assertThat(beans.getAttribute(source, "ActiveBackfills")).isEqualTo(0L);
                assertThat((Long) beans.getAttribute(source, "RetainedBytes")).isPositive();
              });

      pipeline.stop();
      Waits.await("no beans").until(() -> !beans.isRegistered(source) && !beans.isRegistered(sink));
    } finally {
      worker.detach();
    }
  }

  private static ObjectName bean(MBeanServerConnection beans, String connector) throws Exception {
    return beans
        .queryNames(new ObjectName("io.walhouse:connector=\"" + connector + "\",*"), null)
        .iterator()
        .next();
  }

  private void awaitAllCommitted() {
    Waits.await("the sink's commit")
        .until(
            () ->
                KafkaTopics.committed(pipeline.sink(), topic("t")) == KafkaTopics.end(topic("t")));
  }
}
