package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.Waits;
import org.junit.jupiter.api.Test;

/** Backfills of a source in a cluster, by the command line and by Debezium's signals. */
class SignalsIT extends ClusterTestBase {

  @Test
  void commandsStartPauseResumeAndResync() {
    startWithASlowCopyAhead();

    assertThat(pipeline.succeed("backfill", "t", "--batch-size", "1")).contains("Started 1");
    assertThat(pipeline.succeed("backfill", "--pause", "2")).contains("Job paused");
    assertThat(pipeline.succeed("backfill", "--list")).contains("paused", "completed");
    liftTheLimit();
    assertThat(pipeline.succeed("backfill", "--resume", "2", "--wait")).contains("Job resumed");
    awaitEqual("t");

    pipeline.stop();
    Waits.await("dropping the slot")
        .ignoreExceptions()
        .untilAsserted(() -> pg.execute("SELECT pg_drop_replication_slot('" + pg.name() + "')"));
    pg.execute("DELETE FROM t WHERE id < 10", "UPDATE t SET v = 'in the gap' WHERE id < 20");
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains("walhouse resync", "--connect");
    pipeline.succeed("resync");
    awaitEqual("t");
  }

  @Test
  void signalsStartPauseAndResume() {
    settings.source.put("signal.enabled.channels", "kafka");
    settings.source.put("signal.kafka.topic", pg.name() + "-signal");
    settings.source.put("signal.kafka.bootstrap.servers", SharedCluster.BROKER.bootstrapServers());
    settings.source.put("signal.poll.interval.ms", "100");
    signal("execute-snapshot", "public.(");
    startWithASlowCopyAhead();

    signal("execute-snapshot", "public.t");
    signal("pause-snapshot", "public.t");
    Waits.await("a paused job")
        .until(() -> pipeline.succeed("backfill", "--list").contains("paused"));
    liftTheLimit();
    signal("resume-snapshot", "public.t");
    awaitEqual("t");
  }

  /** Only a second copy can restore the deleted rows. An empty table would start one by itself. */
  private void startWithASlowCopyAhead() {
    create("t");
    pg.execute("INSERT INTO t SELECT g, 'more' FROM generate_series(101, 1000) g");
    pipeline.start();
    awaitEqual("t");
    pipeline.succeed("backfill", "--wait");
    ch.execute("DELETE FROM t WHERE id > 1");
    settings.source.put("snapshot.max.rows.per.second", "1");
    pipeline.start();
  }

  private void liftTheLimit() {
    settings.source.remove("snapshot.max.rows.per.second");
    pipeline.start();
  }

  private void signal(String type, String table) {
    KafkaTopics.send(
        pg.name() + "-signal",
        pg.name(),
        "{\"type\": \"%s\", \"data\": {\"data-collections\": [\"%s\"]}}".formatted(type, table));
  }
}
