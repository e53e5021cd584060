package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.time.Duration;

class RetentionIT {
  @OnEachHost
  void idleTablesRetainNoWalOfBusyOnes(Host host) {
    try (var postgres = PostgresServer.start();
        var rig = new Rig(host, postgres)) {
      rig.settings.source.put("table.exclude.list", "public.noise");
      rig.start();
      awaitRelease(rig, postgres.createDatabase());
      awaitRelease(rig, rig.pg);

      rig.pg.execute(
          "CREATE TABLE _heartbeat (id int PRIMARY KEY, heartbeat int, updated_at timestamptz)",
          "INSERT INTO _heartbeat VALUES (1, 0, NULL)");
      Waits.await("a heartbeat").until(() -> rig.pg.number("SELECT heartbeat FROM _heartbeat") > 0);
      rig.settle();
      assertThat(rig.ch.query("SHOW TABLES LIKE '%heartbeat%'")).isEmpty();
    }
  }

  private static void awaitRelease(Rig rig, PostgresDatabase busy) {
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
              return "t".equals(rig.slot("restart_lsn >= '" + end + "'"));
            });
  }
}
