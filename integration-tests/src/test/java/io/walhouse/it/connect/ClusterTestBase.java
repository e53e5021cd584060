package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.FastJvmStart;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;

/** Two new databases, and a stopped pipeline between them in the shared worker. */
abstract class ClusterTestBase {
  final PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
  final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();
  final PipelineSettings settings = new PipelineSettings(pg, ch);
  final ConnectRest rest = SharedCluster.worker().rest();
  final ConnectPipeline pipeline = new ConnectPipeline(settings);

  @AfterEach
  void removePipeline() {
    pipeline.close();
    pg.close();
    ch.close();
  }

  /** Creates a table with a hundred rows. */
  void create(String table) {
    pg.execute(
        "CREATE TABLE " + table + " (id int PRIMARY KEY, v text)",
        "INSERT INTO " + table + " SELECT g, 'old ' || g FROM generate_series(1, 100) g");
  }

  /** Runs the commands that a failure prints, as a shell would. */
  void obey(String failure) {
    List<String> commands =
        Pattern.compile("`walhouse ([^`]+)`")
            .matcher(failure)
            .results()
            .map(found -> found.group(1))
            .distinct()
            .toList();
    assertThat(commands).as(failure).isNotEmpty();
    for (String command : commands) {
      String[] words =
          Pattern.compile("'([^']*)'|\\S+")
              .matcher(command.replace(" URL", " " + rest.url()))
              .results()
              .map(word -> word.group(1) != null ? word.group(1) : word.group())
              .toArray(String[]::new);
      try (var process = WalhouseProcess.start(null, Map.of(), FastJvmStart.FLAGS, words)) {
        assertThat(process.awaitExit()).as(process::output).isZero();
      }
    }
  }

  /** Also after a failure. The source goes on. */
  void restartSink() {
    rest.stop(pipeline.sink());
    rest.resume(pipeline.sink());
  }

  /** Waits until the sink has committed all that the topics hold now. */
  void awaitCommitted(String... topics) {
    for (String topic : topics) {
      long end = KafkaTopics.end(topic);
      Waits.await("the sink's commit of " + topic)
          .pollInterval(Duration.ofMillis(200))
          .failFast(pipeline::assertHealthy)
          .until(() -> KafkaTopics.committed(pipeline.sink(), topic) >= end);
    }
  }

  /** A gap fails the sink only after some seconds, but is stored at once. */
  void assertNoGap() {
    assertThat(ch.query("SELECT progress FROM _walhouse_links FINAL"))
        .isNotEmpty()
        .noneMatch(row -> row.get(0).contains("BROKEN"));
    assertThat(pipeline.log()).doesNotContainPattern(ch.name() + "\\.\\S+ has not received");
    pipeline.assertHealthy();
  }

  String topic(String table) {
    return pg.name() + ".public." + table;
  }

  void awaitEqual(String... tables) {
    for (String table : tables) {
      pipeline.awaitEqual(Comparison.ofTables(pg, table, ch, "`" + table + "_current`"));
    }
  }
}
