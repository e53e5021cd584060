package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.Servers;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import org.junit.jupiter.api.Test;

/** The standalone's offset table has trouble of its own. */
class OffsetsIT {
  private static final String ALTER = "ALTER TABLE _walhouse_offsets ";

  @Test
  void aRefusedOffsetStopsThePipeline() {
    try (var rig = new Rig()) {
      rig.start();
      rig.ch.execute(ALTER + "ADD CONSTRAINT none CHECK revision = 0");
      rig.write();
      assertThat(rig.pipeline.awaitFailure())
          .contains("offset cannot be stored", "_walhouse_offsets");
      rig.ch.execute(ALTER + "DROP CONSTRAINT none");
      rig.start();
    }
  }

  /** The offset is the same before and after, so only the restart shows that rows may be gone. */
  @Test
  void rowsThatARestartTakesAfterTheLastOffsetAreSentAgain() {
    try (var clickHouse = ClickHouseServer.start();
        var rig = new Rig(Host.STANDALONE, Servers.POSTGRES, clickHouse)) {
      rig.start();
      rig.ch.execute(ALTER + "MODIFY SETTING table_readonly = 1");
      clickHouse.takeSnapshot();
      rig.write();
      rig.awaitEqual();
      Waits.await("the state")
          .untilAsserted(
              () -> {
                try (WalhouseProcess status = rig.pipeline.command("status")) {
                  assertThat(status.awaitExit()).isOne();
                  assertThat(status.output())
                      .containsPattern("State +waiting")
                      .contains("_walhouse_offsets");
                }
              });

      clickHouse.restoreSnapshot();
      rig.ch.execute(ALTER + "RESET SETTING table_readonly");
      rig.settle();
    }
  }
}
