package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.util.Map;

/** Ways in which Postgres itself loses or withholds changes. */
class PostgresFaultsIT {
  private static final String LAZILY = "SET synchronous_commit = off";

  @OnEachHost
  void whatACopyOrARereadHasSeenSurvivesACrash(HostKind host) {
    try (var postgres =
            PostgresServer.start(Map.of("wal_writer_delay", "10s", "autovacuum", "off"));
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.settings.source.put("snapshot.max.rows.per.second", "20");
      proxied.pg.execute(
          "CREATE TABLE large (id int PRIMARY KEY, n int, big text); ALTER TABLE large ALTER big SET STORAGE EXTERNAL",
          "INSERT INTO large VALUES (1, 0, repeat('a', 2500))");
      proxied.start();
      proxied.pipeline.succeed("backfill", "--wait");

      proxied.toPostgres.hang();
      proxied.pg.execute(
          "UPDATE large SET n = 1", LAZILY, "UPDATE large SET big = repeat('b', 2500)");
      proxied.toPostgres.restore();
      crashOnceShown(proxied, postgres, "large_current WHERE big LIKE 'b%'");
      proxied.awaitEqual("large");

      proxied.pg.execute(
          "CREATE TABLE slow (id int PRIMARY KEY, n int); INSERT INTO slow SELECT generate_series(1, 100), 0");
      awaitRow(proxied, "slow_current");
      proxied.pg.execute(LAZILY, "UPDATE slow SET n = 1 WHERE id <= 50");
      crashOnceShown(proxied, postgres, "slow_current WHERE n = 1");
      proxied.awaitEqual("slow");
    }
  }

  private static void crashOnceShown(
      ProxiedPipeline proxied, PostgresServer postgres, String rows) {
    awaitRow(proxied, rows);
    postgres.restart();
  }

  private static void awaitRow(ProxiedPipeline proxied, String rows) {
    Waits.await(rows)
        .ignoreExceptions()
        .until(() -> proxied.ch.number("SELECT count() FROM " + rows) > 0);
  }

  /** Before 17.5, the WAL sender then takes the table for unpublished until it exits. */
  @OnEachHost
  void aTableIsPublishedInTheMidstOfATransaction(HostKind host) {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 17.2 needs Docker or micromamba");
    try (var postgres = PostgresServer.start("17.2", Map.of());
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.start();
      proxied.toPostgres.hang();
      proxied.pg.execute("CREATE TABLE t (id int PRIMARY KEY)");
      try (var application = new OpenTransaction(proxied.pg, "INSERT INTO t VALUES (1)")) {
        proxied.toPostgres.restore();
        String published = "SELECT count(*) FROM pg_publication_tables WHERE tablename = 't'";
        Waits.await("the publication").until(() -> proxied.pg.number(published) == 1);
        application.commit("INSERT INTO t VALUES (2)");
      }
      proxied.awaitEqual("t");
      proxied.pg.execute("INSERT INTO t VALUES (3); DELETE FROM t WHERE id = 1");
      proxied.awaitEqual("t");
      proxied.settle();
    }
  }

  @OnEachHost
  void neitherAnInterruptedFirstStartNorARestartNeedsAnyone(HostKind host) {
    try (var postgres = PostgresServer.start();
        var proxied = new ProxiedPipeline(host, postgres)) {
      try (var unused = new OpenTransaction(proxied.pg, "SELECT txid_current()")) {
        proxied.pipeline.launch();
        Waits.await("the slot's creation").until(() -> proxied.slot("1") != null);
        proxied.toPostgres.refuse();
        postgres.restart();
      }
      proxied.pipeline.awaitLog("Postgres is unavailable");
      proxied.toPostgres.restore();
      proxied.settle();
      proxied.pipeline.succeed("backfill", "--wait");

      String copied = "SELECT _version FROM keyed FINAL WHERE id = 1";
      String version = proxied.ch.value(copied);
      try (var writer = new ReconnectingWriter(proxied)) {
        writer.awaitFlow();
        postgres.shutDown();
        postgres.restart();
        writer.awaitFlow();
        postgres.restart();
        writer.awaitCommits();
      }
      proxied.settle();
      assertThat(proxied.ch.value(copied)).as("no second copy").isEqualTo(version);
    }
  }
}
