package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What Debezium's own connector sends that no destination could take. */
@Tag(HostKind.BOTH)
class StockDebeziumRefusalsIT extends BehaviourTestBase {
  private void startDebezium() {
    assumeTrue(POSTGRES >= 11, "Debezium cannot create its publication on Postgres 10");
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, big text)",
        "INSERT INTO t SELECT g, 0, " + LARGE + " FROM generate_series(1, 20) g");
    settings.source.putAll(
        Map.of(
            "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name", "pgoutput",
            "producer.override.interceptor.classes", "",
            "skipped.operations", "none"));
    pipeline.launch();
    awaitEqual("t");
  }

  @Test
  void thePlaceholderOfALargeValueIsNeverStored() {
    settings.source.put("post.processors.reselect.reselect.unavailable.values", "false");
    startDebezium();
    pg.execute("UPDATE t SET n = 1");
    assertThat(pipeline.awaitFailure())
        .contains("Column big of public.t", "placeholder", "REPLICA IDENTITY FULL");
    assertThat(ch.number("SELECT count() FROM t WHERE big LIKE '%unavailable%'")).isZero();
  }

  @Test
  void aTruncateOnATopicWithSeveralPartitionsStops() {
    assumeTrue(host != HostKind.STANDALONE);
    settings.source.putAll(
        Map.of(
            "topic.creation.default.partitions",
            "3",
            "topic.creation.default.replication.factor",
            "1"));
    startDebezium();
    pg.execute("TRUNCATE t");
    assertThat(pipeline.awaitFailure()).contains("was truncated", "one partition");
    assertThat(ch.number("SELECT count() FROM t_current")).isEqualTo(20);
  }
}
