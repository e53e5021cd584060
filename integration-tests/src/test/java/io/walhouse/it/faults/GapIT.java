package io.walhouse.it.faults;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.Servers;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;

/** Postgres can no longer supply some changes. Walhouse must stop, and a resync must mend it. */
class GapIT {
  private static final String DROP = "SELECT pg_drop_replication_slot(current_database())";

  @OnEachHost
  void slotDroppedWhileStopped(Host host) {
    try (var rig = new Rig(host, Servers.POSTGRES)) {
      rig.start();
      rig.pipeline.stop();
      rig.awaitIdleSlot();
      rig.pg.execute(Rig.WRITE, DROP);
      rig.pipeline.launch();
      rig.recoverFromGap("no longer exists");
    }
  }

  @OnEachHost
  void slotRecreatedAdvancedOrInvalidated(Host host) {
    try (var postgres = PostgresServer.start();
        var rig = new Rig(host, postgres)) {
      rig.start();
      whileCutOff(
          rig, DROP, "SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");
      rig.recoverFromGap("recreated or advanced");

      assumeTrue(postgres.majorVersion() >= 11, "Older servers cannot advance a slot");
      whileCutOff(
          rig, "SELECT pg_replication_slot_advance(current_database(), pg_current_wal_lsn())");
      rig.recoverFromGap("recreated or advanced");

      assumeTrue(postgres.majorVersion() >= 13, "Older servers do not invalidate slots");
      rig.toPostgres.refuse();
      rig.awaitIdleSlot();
      rig.pg.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0", "SELECT pg_reload_conf()");
      Waits.await("the slot's loss")
          .until(
              () -> {
                rig.pg.execute(Rig.WRITE, "SELECT pg_switch_wal()", "CHECKPOINT");
                return "lost".equals(rig.slot("wal_status"));
              });
      rig.pg.execute("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()");
      rig.toPostgres.restore();
      rig.recoverFromGap("was invalidated");
    }
  }

  /** Its positions are far below those that ClickHouse holds. */
  @OnEachHost
  void anotherServerBehindTheAddress(Host host) {
    try (var first = PostgresServer.start();
        var second = PostgresServer.start();
        var rig = new Rig(host, first)) {
      rig.pg.execute("SELECT pg_switch_wal()");
      rig.start();
      second.database("postgres").execute("CREATE DATABASE " + rig.pg.name());
      second
          .database(rig.pg.name())
          .execute("CREATE TABLE shifts_the_oids ()", Rig.SCHEMA, Rig.WRITE);
      rig.redirect(second);
      rig.recoverFromGap("another Postgres server");
    }
  }

  @OnEachHost
  void aServerRestoredFromABackup(Host host) {
    try (var original = PostgresServer.start();
        var rig = new Rig(host, original)) {
      rig.start();
      try (var restored = original.startStandby()) {
        restored.promote();
        rig.settle();
        rig.redirect(restored);
        rig.recoverFromGap("restored or promoted");
      }
    }
  }

  /** The identity, the timeline and the slot are all as Walhouse left them. */
  @OnEachHost
  void aDiskSnapshotThatHasWrittenPastThePosition(Host host) {
    try (var postgres = PostgresServer.start();
        var rig = new Rig(host, postgres)) {
      rig.start();
      postgres.takeSnapshot();
      rig.settle();
      rig.toPostgres.refuse();
      postgres.restoreSnapshot();
      rig.pg.execute(Rig.WRITE, "SELECT pg_switch_wal()", Rig.WRITE);
      rig.toPostgres.restore();
      rig.recoverFromGap("restored or promoted");

      // After a clean start, not even the end of a recovery gives it away.
      postgres.takeSnapshot();
      rig.settle();
      rig.pipeline.stop();
      postgres.restoreSnapshot();
      rig.pg.execute(Rig.WRITE, "SELECT pg_switch_wal()", Rig.WRITE);
      postgres.shutDown();
      postgres.restart();
      rig.pipeline.launch();
      rig.recoverFromGap("restored or promoted");
    }
  }

  private static void whileCutOff(Rig rig, String... statements) {
    rig.toPostgres.refuse();
    rig.awaitIdleSlot();
    rig.write();
    rig.pg.execute(statements);
    rig.toPostgres.restore();
  }
}
