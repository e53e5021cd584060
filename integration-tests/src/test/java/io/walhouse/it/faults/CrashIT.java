package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CrashIT {
  @OnEachHost
  void resumesAfterEachProcessIsKilledUnderLoad(Host host) {
    try (var postgres = PostgresServer.start();
        var clickHouse = ClickHouseServer.start();
        var rig = new Rig(host, postgres, clickHouse)) {
      rig.start();
      try (var load = new Load(rig)) {
        Runnable killWalhouse =
            () -> {
              rig.pipeline.crash();
              rig.pipeline.launch();
            };
        for (Runnable kill : List.of(killWalhouse, postgres::restart, clickHouse::restart)) {
          load.awaitFlow();
          kill.run();
        }
        load.awaitFlow();
      }
      rig.settle();
    }
  }

  @OnEachHost
  void resumesAfterConnectionsAreCutOrHang(Host host) {
    try (var postgres = PostgresServer.start(Map.of("wal_sender_timeout", "10s"));
        var rig = new Rig(host, postgres)) {
      rig.settings.sink.put("clickhouse.timeout.ms", "2000");
      rig.start();
      try (var load = new Load(rig)) {
        Runnable loseAnswers =
            () -> {
              rig.toClickHouse.hangReplies();
              load.awaitCommits();
              rig.toClickHouse.cut();
              rig.toClickHouse.restore();
            };
        for (Runnable fault :
            List.of(
                loseAnswers,
                rig.toClickHouse::abandon,
                rig.toPostgres::cut,
                rig.toPostgres::abandon)) {
          load.awaitFlow();
          fault.run();
          load.awaitCommits();
        }
        load.awaitFlow();
      }
      rig.settle();
    }
  }

  /** Otherwise a crash could leave each row there twice, and no job to sweep the old ones. */
  @Test
  void aBackfillBeginsOnlyOnceItIsStored() {
    try (var rig = new Rig()) {
      rig.start();
      rig.ch.execute("ALTER TABLE _walhouse_offsets MODIFY SETTING table_readonly = 1");
      String versions = "SELECT groupArraySorted(100)(_version) FROM keyless";
      String before = rig.ch.value(versions);
      try (WalhouseProcess backfill = rig.pipeline.command("backfill", "keyless")) {
        assertThat(backfill.awaitExit()).isNotZero();
        assertThat(backfill.output()).contains("not stored yet");
      }
      assertThat(rig.ch.value(versions)).isEqualTo(before);

      rig.ch.execute("ALTER TABLE _walhouse_offsets RESET SETTING table_readonly");
      Waits.await("the copy").until(() -> !before.equals(rig.ch.value(versions)));
      rig.settle();
    }
  }
}
