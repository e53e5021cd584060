package io.walhouse.it.faults;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;

/** Postgres can no longer supply some changes. Walhouse must stop, and a resync must fix it. */
class GapIT {
  private static final String DROP = "SELECT pg_drop_replication_slot(current_database())";

  @OnEachHost
  void slotDroppedWhileStopped(HostKind host) {
    try (var proxied = new ProxiedPipeline(host, SharedServers.POSTGRES)) {
      proxied.start();
      proxied.pipeline.stop();
      proxied.awaitIdleSlot();
      proxied.pg.execute(ProxiedPipeline.WRITE, DROP);
      proxied.pipeline.launch();
      proxied.recoverFromGap("no longer exists");
    }
  }

  @OnEachHost
  void slotRecreatedAdvancedOrInvalidated(HostKind host) {
    try (var postgres = PostgresServer.start();
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.start();
      whileCutOff(
          proxied,
          DROP,
          "SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");
      proxied.recoverFromGap("recreated or advanced");

      assumeTrue(postgres.majorVersion() >= 11, "Older servers cannot advance a slot");
      whileCutOff(
          proxied, "SELECT pg_replication_slot_advance(current_database(), pg_current_wal_lsn())");
      proxied.recoverFromGap("recreated or advanced");

      assumeTrue(postgres.majorVersion() >= 13, "Older servers do not invalidate slots");
      proxied.toPostgres.refuse();
      proxied.awaitIdleSlot();
      proxied.pg.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0", "SELECT pg_reload_conf()");
      Waits.await("the slot's loss")
          .until(
              () -> {
                proxied.pg.execute(ProxiedPipeline.WRITE, "SELECT pg_switch_wal()", "CHECKPOINT");
                return "lost".equals(proxied.slot("wal_status"));
              });
      proxied.pg.execute("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()");
      proxied.toPostgres.restore();
      proxied.recoverFromGap("was invalidated");
    }
  }

  /** Its positions are far below those that ClickHouse holds. */
  @OnEachHost
  void anotherServerBehindTheAddress(HostKind host) {
    try (var first = PostgresServer.start();
        var second = PostgresServer.start();
        var proxied = new ProxiedPipeline(host, first)) {
      proxied.pg.execute("SELECT pg_switch_wal()");
      proxied.start();
      second.database("postgres").execute("CREATE DATABASE " + proxied.pg.name());
      second
          .database(proxied.pg.name())
          .execute(
              "CREATE TABLE shifts_the_oids ()", ProxiedPipeline.SCHEMA, ProxiedPipeline.WRITE);
      proxied.redirect(second);
      proxied.recoverFromGap("another Postgres server");
    }
  }

  @OnEachHost
  void aServerRestoredFromABackup(HostKind host) {
    try (var original = PostgresServer.start();
        var proxied = new ProxiedPipeline(host, original)) {
      proxied.start();
      try (var restored = original.startStandby()) {
        restored.promote();
        proxied.settle();
        proxied.redirect(restored);
        proxied.recoverFromGap("restored or promoted");
      }
    }
  }

  /** The identity, the timeline and the slot are all as Walhouse left them. */
  @OnEachHost
  void aDiskSnapshotThatHasWrittenPastThePosition(HostKind host) {
    try (var postgres = PostgresServer.start();
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.start();
      postgres.takeSnapshot();
      proxied.settle();
      proxied.toPostgres.refuse();
      postgres.restoreSnapshot();
      proxied.pg.execute(ProxiedPipeline.WRITE, "SELECT pg_switch_wal()", ProxiedPipeline.WRITE);
      proxied.toPostgres.restore();
      proxied.recoverFromGap("restored or promoted");

      // After a clean start, not even the end of a recovery gives it away.
      postgres.takeSnapshot();
      proxied.settle();
      proxied.pipeline.stop();
      postgres.restoreSnapshot();
      proxied.pg.execute(ProxiedPipeline.WRITE, "SELECT pg_switch_wal()", ProxiedPipeline.WRITE);
      postgres.shutDown();
      postgres.restart();
      proxied.pipeline.launch();
      proxied.recoverFromGap("restored or promoted");
    }
  }

  private static void whileCutOff(ProxiedPipeline proxied, String... statements) {
    proxied.toPostgres.refuse();
    proxied.awaitIdleSlot();
    proxied.write();
    proxied.pg.execute(statements);
    proxied.toPostgres.restore();
  }
}
