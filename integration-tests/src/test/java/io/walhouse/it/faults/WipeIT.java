package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.Servers;
import io.walhouse.testkit.ClickHouseServer;
import org.junit.jupiter.api.Test;

/** ClickHouse loses what it had confirmed. */
class WipeIT {
  @Test
  void whatIsWipedWhileRunningIsCopiedAgain() {
    try (var rig = new Rig()) {
      rig.start();
      rig.ch.execute("DROP TABLE keyless SYNC");
      rig.settle();

      try (var load = new Load(rig)) {
        load.awaitFlow();
        rig.ch.execute("CREATE OR REPLACE TABLE keyed AS keyed");
        load.awaitCommits();
      }
      rig.settle();

      for (String table :
          new String[] {"keyed", "keyless", "_walhouse_sources", "_walhouse_offsets"}) {
        rig.ch.execute("TRUNCATE TABLE " + table);
      }
      rig.write();
      rig.settle();

      rig.ch.close();
      rig.write();
      rig.settle();
    }
  }

  @Test
  void whatIsWipedWhileStoppedIsCopiedAgain() {
    try (var rig = new Rig()) {
      rig.start();
      whileStopped(
          rig,
          () -> {
            rig.ch.execute("DROP TABLE keyed SYNC", "TRUNCATE TABLE keyless");
          });
      whileStopped(rig, rig.ch::close);
    }
  }

  @Test
  void underConnectAWipeStopsTheSinkAndNamesTheBackfill() {
    try (var rig = new Rig(Host.CONNECT, Servers.POSTGRES)) {
      rig.start();
      rig.ch.execute("DROP TABLE keyless SYNC");
      assertThat(rig.pipeline.awaitFailure()).contains("walhouse backfill public.keyless");
      rig.pipeline.succeed("backfill", "public.keyless");
      rig.start();

      rig.ch.close();
      assertThat(rig.pipeline.awaitFailure()).contains("has not received all changes");
      rig.pipeline.succeed("backfill", "--all");
      rig.start();
    }
  }

  /** A power cut does the same to what ClickHouse had not synced. */
  @Test
  void aRestoreWhileRunningIsAGap() {
    try (var clickHouse = ClickHouseServer.start();
        var rig = new Rig(Host.STANDALONE, Servers.POSTGRES, clickHouse)) {
      rig.start();
      clickHouse.takeSnapshot();
      rig.settle();
      clickHouse.restoreSnapshot();
      rig.write();
      rig.recoverFromGap("past the stored position");
    }
  }

  private static void whileStopped(Rig rig, Runnable wipe) {
    rig.pipeline.stop();
    wipe.run();
    rig.write();
    rig.start();
  }
}
