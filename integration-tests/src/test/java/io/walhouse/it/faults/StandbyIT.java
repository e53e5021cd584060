package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Standbys of Walhouse, and of Postgres. */
@Tag("long")
class StandbyIT {
  @Test
  void aSecondInstanceTakesOverAndHandsBack() {
    try (var proxied = new ProxiedPipeline();
        var second = new StandalonePipeline(proxied.settings)) {
      proxied.start();
      proxied.settings.source.remove("database.port");
      second.launch();
      second.process().awaitOutput("standing by");
      try (var writer = new ReconnectingWriter(proxied)) {
        writer.awaitFlow();
        assertThat(second.process().output()).doesNotContain(WalhouseProcess.STREAMING);

        // The first lives on, and remembers a position that the second then leaves behind.
        proxied.toPostgres.refuse();
        second.process().awaitOutput(WalhouseProcess.STREAMING);
        writer.awaitFlow();
      }
      proxied.settle();
      proxied.toPostgres.restore();
      proxied.process().awaitOutput("standing by");
      proxied.write();
      second.process().kill();
      proxied.write();
      proxied.settle();
    }
  }

  @OnEachHost
  void refusesToBeASynchronousStandby(HostKind host) {
    try (var postgres = PostgresServer.start();
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.start();
      proxied.pg.execute(
          "ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()");
      assertThat(proxied.pipeline.awaitFailure())
          .contains("synchronous_standby_names = '*'", "by name");

      proxied.pg.execute("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()");
      proxied.write();
      proxied.start();
    }
  }

  @OnEachHost
  void continuesAfterAFailoverWithASynchronizedSlot(HostKind host) {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 18 needs Docker or micromamba");
    try (var primary = PostgresServer.start(18, Map.of("synchronized_standby_slots", "standby"));
        var proxied = new ProxiedPipeline(host, primary)) {
      proxied.pg.execute("SELECT pg_create_physical_replication_slot('standby', true)");
      try (var standby =
          primary.startStandby(
              Map.of("primary_slot_name", "standby", "hot_standby_feedback", "on"))) {
        proxied.start();
        awaitSynchronizedSlot(proxied, standby.database(proxied.pg.name()));
        String copied = "SELECT _version FROM keyed FINAL WHERE id = 1";
        String version = proxied.ch.value(copied);
        try (var writer = new ReconnectingWriter(proxied)) {
          writer.awaitFlow();
          primary.kill();
        }
        proxied.redirect(standby);
        proxied.pipeline.awaitLog("waiting for it to be promoted");
        standby.promote();
        proxied.pg.execute(
            "ALTER SYSTEM SET synchronized_standby_slots = ''", "SELECT pg_reload_conf()");
        proxied.settle();
        assertThat(proxied.ch.value(copied)).as("no second copy").isEqualTo(version);
      }
    }
  }

  /** What was sent after the stored offset is not known, and the standby need not have had it. */
  @Test
  void stopsAfterAnUnseenFailoverToAStandbyThatWasNotWaitedFor() {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 18 needs Docker or micromamba");
    try (var primary = PostgresServer.start(18, Map.of());
        var proxied = new ProxiedPipeline(HostKind.STANDALONE, primary)) {
      proxied.pg.execute("SELECT pg_create_physical_replication_slot('standby', true)");
      try (var standby =
          primary.startStandby(
              Map.of("primary_slot_name", "standby", "hot_standby_feedback", "on"))) {
        proxied.start();
        awaitSynchronizedSlot(proxied, standby.database(proxied.pg.name()));
        proxied.pipeline.crash();
        primary.shutDown();
        standby.promote();
        proxied.redirect(standby);
        proxied.pipeline.launch();
        proxied.recoverFromGap("synchronized_standby_slots");
      }
    }
  }

  /** The standby takes a slot only once its xmin has caught up, so nothing is written here. */
  private static void awaitSynchronizedSlot(ProxiedPipeline proxied, PostgresDatabase standby) {
    Waits.await("a synchronized slot")
        .pollInterval(Duration.ofMillis(500))
        .until(
            () -> {
              proxied.pg.execute("SELECT pg_log_standby_snapshot()");
              standby.execute("SELECT pg_sync_replication_slots()");
              return !standby
                  .query("SELECT 1 FROM pg_replication_slots WHERE synced AND NOT temporary")
                  .isEmpty();
            });
  }
}
