package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import org.junit.jupiter.api.Test;

/** The standalone's offset table has trouble of its own. */
class OffsetsIT {
  private static final String ALTER = "ALTER TABLE _walhouse_offsets ";

  @Test
  void aRefusedOffsetStopsThePipeline() {
    try (var proxied = new ProxiedPipeline()) {
      proxied.start();
      proxied.ch.execute(ALTER + "ADD CONSTRAINT none CHECK revision = 0");
      proxied.write();
      assertThat(proxied.pipeline.awaitFailure())
          .contains("offset cannot be stored", "_walhouse_offsets");
      proxied.ch.execute(ALTER + "DROP CONSTRAINT none");
      proxied.start();
    }
  }

  /** The offset is the same before and after, so only the restart shows that rows may be gone. */
  @Test
  void rowsThatARestartTakesAfterTheLastOffsetAreSentAgain() {
    try (var clickHouse = ClickHouseServer.start();
        var proxied =
            new ProxiedPipeline(HostKind.STANDALONE, SharedServers.POSTGRES, clickHouse)) {
      proxied.start();
      proxied.ch.execute(ALTER + "MODIFY SETTING table_readonly = 1");
      clickHouse.takeSnapshot();
      proxied.write();
      proxied.awaitEqual();
      Waits.await("the state")
          .untilAsserted(
              () -> {
                try (WalhouseProcess status = proxied.pipeline.command("status")) {
                  assertThat(status.awaitExit()).isOne();
                  assertThat(status.output())
                      .containsPattern("State +waiting")
                      .contains("_walhouse_offsets");
                }
              });

      clickHouse.restoreSnapshot();
      proxied.ch.execute(ALTER + "RESET SETTING table_readonly");
      proxied.settle();
    }
  }
}
