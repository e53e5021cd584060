package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(HostKind.BOTH)
class CrashIT {
  @OnEachHost
  void resumesAfterEachProcessIsKilledUnderLoad(HostKind host) {
    try (var postgres = PostgresServer.start();
        var clickHouse = ClickHouseServer.start();
        var proxied = new ProxiedPipeline(host, postgres, clickHouse)) {
      proxied.start();
      try (var writer = new ReconnectingWriter(proxied)) {
        Runnable killWalhouse =
            () -> {
              proxied.pipeline.crash();
              proxied.pipeline.launch();
            };
        for (Runnable kill : List.of(killWalhouse, postgres::restart, clickHouse::restart)) {
          writer.awaitFlow();
          kill.run();
        }
        writer.awaitFlow();
      }
      proxied.settle();
    }
  }

  @OnEachHost
  void resumesAfterConnectionsAreCutOrHang(HostKind host) {
    try (var postgres = PostgresServer.start(Map.of("wal_sender_timeout", "10s"));
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.settings.sink.put("clickhouse.timeout.ms", "2000");
      proxied.start();
      try (var writer = new ReconnectingWriter(proxied)) {
        Runnable loseAnswers =
            () -> {
              proxied.toClickHouse.hangReplies();
              writer.awaitCommits();
              proxied.toClickHouse.cut();
              proxied.toClickHouse.restore();
            };
        for (Runnable fault :
            List.of(
                loseAnswers,
                proxied.toClickHouse::abandon,
                proxied.toPostgres::cut,
                proxied.toPostgres::abandon)) {
          writer.awaitFlow();
          fault.run();
          writer.awaitCommits();
        }
        writer.awaitFlow();
      }
      proxied.settle();
    }
  }

  /** Otherwise a crash could leave each row there twice, and no job to sweep the old ones. */
  @Test
  void aBackfillBeginsOnlyOnceItIsStored() {
    try (var proxied = new ProxiedPipeline()) {
      proxied.start();
      proxied.ch.execute("ALTER TABLE _walhouse_offsets MODIFY SETTING table_readonly = 1");
      String versions = "SELECT groupArraySorted(100)(_version) FROM keyless";
      String before = proxied.ch.value(versions);
      try (WalhouseProcess backfill = proxied.pipeline.command("backfill", "keyless")) {
        assertThat(backfill.awaitExit()).isNotZero();
        assertThat(backfill.output()).contains("not stored yet");
      }
      assertThat(proxied.ch.value(versions)).isEqualTo(before);

      proxied.ch.execute("ALTER TABLE _walhouse_offsets RESET SETTING table_readonly");
      Waits.await("the copy").until(() -> !before.equals(proxied.ch.value(versions)));
      proxied.settle();
    }
  }
}
