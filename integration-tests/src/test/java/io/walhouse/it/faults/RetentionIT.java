package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.time.Duration;

class RetentionIT {
  @OnEachHost
  void idleTablesRetainNoWalOfBusyOnes(HostKind host) {
    try (var postgres = PostgresServer.start();
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.settings.source.put("table.exclude.list", "public.noise");
      proxied.start();
      awaitRelease(proxied, postgres.createDatabase());
      awaitRelease(proxied, proxied.pg);

      proxied.pg.execute(
          "CREATE TABLE _heartbeat (id int PRIMARY KEY, heartbeat int, updated_at timestamptz)",
          "INSERT INTO _heartbeat VALUES (1, 0, NULL)");
      Waits.await("a heartbeat")
          .until(() -> proxied.pg.number("SELECT heartbeat FROM _heartbeat") > 0);
      proxied.settle();
      assertThat(proxied.ch.query("SHOW TABLES LIKE '%heartbeat%'")).isEmpty();
    }
  }

  private static void awaitRelease(ProxiedPipeline proxied, PostgresDatabase busy) {
    busy.execute(
        "CREATE TABLE noise (id int PRIMARY KEY)",
        "INSERT INTO noise SELECT generate_series(1, 50000)");
    String end = busy.value("SELECT pg_current_wal_lsn()");
    Waits.await("the release of the WAL")
        .pollInterval(Duration.ofMillis(500))
        .until(
            () -> {
              // Postgres moves restart_lsn only to a record of running transactions, which this
              // logs.
              busy.execute("CHECKPOINT");
              return "t".equals(proxied.slot("restart_lsn >= '" + end + "'"));
            });
  }
}
