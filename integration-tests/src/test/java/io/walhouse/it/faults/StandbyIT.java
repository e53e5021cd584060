package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Standbys of Walhouse, and of Postgres. */
class StandbyIT {
  @Test
  void aSecondInstanceTakesOverAndHandsBack() {
    try (var rig = new Rig();
        var second = new StandalonePipeline(rig.settings)) {
      rig.start();
      rig.settings.source.remove("database.port");
      second.launch();
      second.process().awaitOutput("standing by");
      try (var load = new Load(rig)) {
        load.awaitFlow();
        assertThat(second.process().output()).doesNotContain(WalhouseProcess.STREAMING);

        // The first lives on, and remembers a position that the second then leaves behind.
        rig.toPostgres.refuse();
        second.process().awaitOutput(WalhouseProcess.STREAMING);
        load.awaitFlow();
      }
      rig.settle();
      rig.toPostgres.restore();
      rig.process().awaitOutput("standing by");
      rig.write();
      second.process().kill();
      rig.write();
      rig.settle();
    }
  }

  @OnEachHost
  void refusesToBeASynchronousStandby(Host host) {
    try (var postgres = PostgresServer.start();
        var rig = new Rig(host, postgres)) {
      rig.start();
      rig.pg.execute("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()");
      assertThat(rig.pipeline.awaitFailure())
          .contains("synchronous_standby_names = '*'", "by name");

      rig.pg.execute("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()");
      rig.write();
      rig.start();
    }
  }

  @OnEachHost
  void continuesAfterAFailoverWithASynchronizedSlot(Host host) {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 18 needs Docker or micromamba");
    try (var primary = PostgresServer.start(18, Map.of("synchronized_standby_slots", "standby"));
        var rig = new Rig(host, primary)) {
      rig.pg.execute("SELECT pg_create_physical_replication_slot('standby', true)");
      try (var standby =
          primary.startStandby(
              Map.of("primary_slot_name", "standby", "hot_standby_feedback", "on"))) {
        rig.start();
        awaitSynchronizedSlot(rig, standby.database(rig.pg.name()));
        String copied = "SELECT _version FROM keyed FINAL WHERE id = 1";
        String version = rig.ch.value(copied);
        try (var load = new Load(rig)) {
          load.awaitFlow();
          primary.kill();
        }
        rig.redirect(standby);
        rig.pipeline.awaitLog("waiting for it to be promoted");
        standby.promote();
        rig.pg.execute(
            "ALTER SYSTEM SET synchronized_standby_slots = ''", "SELECT pg_reload_conf()");
        rig.settle();
        assertThat(rig.ch.value(copied)).as("no second copy").isEqualTo(version);
      }
    }
  }

  /** What was sent after the stored offset is not known, and the standby need not have had it. */
  @Test
  void stopsAfterAnUnseenFailoverToAStandbyThatWasNotWaitedFor() {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 18 needs Docker or micromamba");
    try (var primary = PostgresServer.start(18, Map.of());
        var rig = new Rig(Host.STANDALONE, primary)) {
      rig.pg.execute("SELECT pg_create_physical_replication_slot('standby', true)");
      try (var standby =
          primary.startStandby(
              Map.of("primary_slot_name", "standby", "hot_standby_feedback", "on"))) {
        rig.start();
        awaitSynchronizedSlot(rig, standby.database(rig.pg.name()));
        rig.pipeline.crash();
        primary.shutDown();
        standby.promote();
        rig.redirect(standby);
        rig.pipeline.launch();
        rig.recoverFromGap("synchronized_standby_slots");
      }
    }
  }

  /** The standby takes a slot only once its xmin has caught up, so nothing is written here. */
  private static void awaitSynchronizedSlot(Rig rig, PostgresDatabase standby) {
    Waits.await("a synchronized slot")
        .pollInterval(Duration.ofMillis(500))
        .until(
            () -> {
              rig.pg.execute("SELECT pg_log_standby_snapshot()");
              standby.execute("SELECT pg_sync_replication_slots()");
              return !standby
                  .query("SELECT 1 FROM pg_replication_slots WHERE synced AND NOT temporary")
                  .isEmpty();
            });
  }
}
