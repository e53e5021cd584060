package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.util.Map;

/** Ways in which Postgres itself loses or withholds changes. */
class PostgresFaultsIT {
  private static final String LAZILY = "SET synchronous_commit = off";

  @OnEachHost
  void whatACopyOrARereadHasSeenSurvivesACrash(Host host) {
    try (var postgres =
            PostgresServer.start(Map.of("wal_writer_delay", "10s", "autovacuum", "off"));
        var rig = new Rig(host, postgres)) {
      rig.settings.source.put("snapshot.max.rows.per.second", "20");
      rig.pg.execute(
          "CREATE TABLE large (id int PRIMARY KEY, n int, big text); ALTER TABLE large ALTER big SET STORAGE EXTERNAL",
          "INSERT INTO large VALUES (1, 0, repeat('a', 2500))");
      rig.start();
      rig.pipeline.succeed("backfill", "--wait");

      rig.toPostgres.hang();
      rig.pg.execute("UPDATE large SET n = 1", LAZILY, "UPDATE large SET big = repeat('b', 2500)");
      rig.toPostgres.restore();
      crashOnceShown(rig, postgres, "large_current WHERE big LIKE 'b%'");
      rig.awaitEqual("large");

      rig.pg.execute(
          "CREATE TABLE slow (id int PRIMARY KEY, n int); INSERT INTO slow SELECT generate_series(1, 100), 0");
      awaitRow(rig, "slow_current");
      rig.pg.execute(LAZILY, "UPDATE slow SET n = 1 WHERE id <= 50");
      crashOnceShown(rig, postgres, "slow_current WHERE n = 1");
      rig.awaitEqual("slow");
    }
  }

  private static void crashOnceShown(Rig rig, PostgresServer postgres, String rows) {
    awaitRow(rig, rows);
    postgres.restart();
  }

  private static void awaitRow(Rig rig, String rows) {
    Waits.await(rows)
        .ignoreExceptions()
        .until(() -> rig.ch.number("SELECT count() FROM " + rows) > 0);
  }

  /** Before 17.5, the WAL sender then takes the table for unpublished until it exits. */
  @OnEachHost
  void aTableIsPublishedInTheMidstOfATransaction(Host host) {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 17.2 needs Docker or micromamba");
    try (var postgres = PostgresServer.start("17.2", Map.of());
        var rig = new Rig(host, postgres)) {
      rig.start();
      rig.toPostgres.hang();
      rig.pg.execute("CREATE TABLE t (id int PRIMARY KEY)");
      try (var application = new Transaction(rig.pg, "INSERT INTO t VALUES (1)")) {
        rig.toPostgres.restore();
        String published = "SELECT count(*) FROM pg_publication_tables WHERE tablename = 't'";
        Waits.await("the publication").until(() -> rig.pg.number(published) == 1);
        application.commit("INSERT INTO t VALUES (2)");
      }
      rig.awaitEqual("t");
      rig.pg.execute("INSERT INTO t VALUES (3); DELETE FROM t WHERE id = 1");
      rig.awaitEqual("t");
      rig.settle();
    }
  }

  @OnEachHost
  void neitherAnInterruptedFirstStartNorARestartNeedsAnyone(Host host) {
    try (var postgres = PostgresServer.start();
        var rig = new Rig(host, postgres)) {
      try (var unused = new Transaction(rig.pg, "SELECT txid_current()")) {
        rig.pipeline.launch();
        Waits.await("the slot's creation").until(() -> rig.slot("1") != null);
        rig.toPostgres.refuse();
        postgres.restart();
      }
      rig.pipeline.awaitLog("Postgres is unavailable");
      rig.toPostgres.restore();
      rig.settle();
      rig.pipeline.succeed("backfill", "--wait");

      String copied = "SELECT _version FROM keyed FINAL WHERE id = 1";
      String version = rig.ch.value(copied);
      try (var load = new Load(rig)) {
        load.awaitFlow();
        postgres.shutDown();
        postgres.restart();
        load.awaitFlow();
        postgres.restart();
        load.awaitCommits();
      }
      rig.settle();
      assertThat(rig.ch.value(copied)).as("no second copy").isEqualTo(version);
    }
  }
}
