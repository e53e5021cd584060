package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseServer;
import org.junit.jupiter.api.Test;

/** ClickHouse loses what it had confirmed. */
class ClickHouseDataLossIT {
  @Test
  void whatIsWipedWhileRunningIsCopiedAgain() {
    try (var proxied = new ProxiedPipeline()) {
      proxied.start();
      proxied.ch.execute("DROP TABLE keyless SYNC");
      proxied.settle();

      try (var writer = new ReconnectingWriter(proxied)) {
        writer.awaitFlow();
        proxied.ch.execute("CREATE OR REPLACE TABLE keyed AS keyed");
        writer.awaitCommits();
      }
      proxied.settle();

      for (String table :
          new String[] {"keyed", "keyless", "_walhouse_sources", "_walhouse_offsets"}) {
        proxied.ch.execute("TRUNCATE TABLE " + table);
      }
      proxied.write();
      proxied.settle();

      proxied.ch.close();
      proxied.write();
      proxied.settle();
    }
  }

  @Test
  void whatIsWipedWhileStoppedIsCopiedAgain() {
    try (var proxied = new ProxiedPipeline()) {
      proxied.start();
      whileStopped(
          proxied,
          () -> {
            proxied.ch.execute("DROP TABLE keyed SYNC", "TRUNCATE TABLE keyless");
          });
      whileStopped(proxied, proxied.ch::close);
    }
  }

  @Test
  void underConnectAWipeHoldsTheTableAndNamesTheBackfill() {
    try (var proxied = new ProxiedPipeline(HostKind.CONNECT, SharedServers.POSTGRES)) {
      proxied.start();
      proxied.ch.execute("DROP TABLE keyless SYNC");
      assertThat(proxied.pipeline.awaitHold("public.keyless"))
          .contains("walhouse backfill public.keyless");
      proxied.pipeline.succeed("backfill", "public.keyless");
      proxied.pipeline.awaitNoHold();
      proxied.start();

      proxied.ch.close();
      proxied.pipeline.awaitHold("has not received all changes");
      proxied.pipeline.succeed("backfill", "--all");
      proxied.start();
    }
  }

  /** A power cut does the same to what ClickHouse had not synced. */
  @Test
  void aRestoreWhileRunningIsAGap() {
    try (var clickHouse = ClickHouseServer.start();
        var proxied =
            new ProxiedPipeline(HostKind.STANDALONE, SharedServers.POSTGRES, clickHouse)) {
      proxied.start();
      clickHouse.takeSnapshot();
      proxied.settle();
      clickHouse.restoreSnapshot();
      proxied.write();
      proxied.recoverFromGap("past the stored position");
    }
  }

  private static void whileStopped(ProxiedPipeline proxied, Runnable wipe) {
    proxied.pipeline.stop();
    wipe.run();
    proxied.write();
    proxied.start();
  }
}
