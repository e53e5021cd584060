package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Walhouse gives way to the application, and still gets its work done. */
class LocksIT {
  private static final String LARGE =
      "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 300))";

  /** Each reader gets the first partition's lock, and then meets the application's on the last. */
  @OnEachHost
  void neverMakesTheApplicationADeadlocksVictim(HostKind host) {
    try (var proxied = new ProxiedPipeline(host, SharedServers.POSTGRES)) {
      proxied.pg.execute(
          "CREATE TABLE p (id int NOT NULL, v int, big text) PARTITION BY LIST (id)");
      for (int n = 1; n <= 3; n++) {
        proxied.pg.execute(
            "CREATE TABLE p%d PARTITION OF p (PRIMARY KEY (id)) FOR VALUES IN (%1$d)".formatted(n),
            "INSERT INTO p VALUES (%d, 0, %s)".formatted(n, LARGE));
      }
      proxied.start();
      proxied.pipeline.succeed("backfill", "--wait");

      try (var application = new OpenTransaction(proxied.pg, "LOCK p3");
          WalhouseProcess verify = proxied.pipeline.command("verify", "p")) {
        awaitWaiter(proxied);
        application.commit("SELECT pg_sleep(1.5); LOCK p1");
        assertThat(verify.awaitExit()).as(verify::output).isZero();
      }
      try (var application = new OpenTransaction(proxied.pg, "TRUNCATE p3")) {
        proxied.pipeline.succeed("backfill", "p");
        awaitWaiter(proxied);
        proxied.pg.execute("UPDATE p2 SET v = 1");
        application.commit("SELECT pg_sleep(1.5); TRUNCATE p1");
      }
      proxied.awaitEqual("p");
    }
  }

  private static void awaitWaiter(ProxiedPipeline proxied) {
    String waiters =
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'p3'::regclass";
    Waits.await("a reader")
        .pollInterval(Duration.ofMillis(10))
        .until(() -> proxied.pg.number(waiters) > 0);
  }

  /** Only in this host does ClickHouse hold a copy up. */
  @Test
  void aKeylessCopyLetsGoAndGoesOnAtTheSameRow() {
    try (var proxied = new ProxiedPipeline()) {
      proxied.settings.sink.put("buffer.max.bytes", "2000000");
      proxied.start();
      proxied.pg.execute(
          "CREATE TABLE bulk (n int, v text)",
          "INSERT INTO bulk SELECT g % 1000, repeat('v', 1000) FROM generate_series(1, 100000) g",
          "ALTER TABLE bulk REPLICA IDENTITY FULL");
      String scans =
          "SELECT pid, substring(query FROM 'SNAPSHOT .([0-9A-F-]+)') FROM pg_stat_activity JOIN pg_locks USING (pid)"
              + " WHERE datname = current_database() AND relation = 'bulk'::regclass AND query ~ '^BEGIN ISOLATION.*SNAPSHOT'";
      List<String> first =
          Waits.await("the copy")
              .pollInterval(Duration.ofMillis(5))
              .until(() -> proxied.pg.query(scans), found -> !found.isEmpty())
              .get(0);
      proxied.toClickHouse.hang();
      proxied.pg.execute(
          "SET lock_timeout = '2s'", "BEGIN; LOCK bulk; DELETE FROM bulk WHERE n = 7; COMMIT");
      proxied.toClickHouse.restore();
      Waits.await("another session in the same snapshot")
          .pollInterval(Duration.ofMillis(5))
          .until(
              () ->
                  proxied.pg.query(scans + " AND pid <> " + first.get(0)).stream()
                      .anyMatch(scan -> scan.get(1).equals(first.get(1))));
      proxied.awaitEqual("bulk");
    }
  }

  @OnEachHost
  void outlastsAutovacuumAndShowsWhatElseItWaitsFor(HostKind host) {
    try (var postgres = PostgresServer.start(Map.of("autovacuum_naptime", "1"));
        var proxied = new ProxiedPipeline(host, postgres)) {
      proxied.pg.execute(
          """
          CREATE TABLE vacuumed (id int PRIMARY KEY, pad char(500) DEFAULT '')
          WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1)""",
          "INSERT INTO vacuumed SELECT generate_series(1, 50000)",
          "DELETE FROM vacuumed WHERE id > 10");
      String vacuums =
          "SELECT count(*) FROM pg_stat_progress_vacuum WHERE relid = 'vacuumed'::regclass";
      Waits.await("autovacuum").until(() -> proxied.pg.number(vacuums) > 0);
      try (var application =
          new OpenTransaction(proxied.pg, "LOCK keyed IN SHARE UPDATE EXCLUSIVE MODE")) {
        proxied.pipeline.start();
        proxied.awaitEqual("vacuumed");
        try (WalhouseProcess wait = proxied.pipeline.command("backfill", "--wait")) {
          Waits.await("the reason")
              .until(
                  () -> proxied.pipeline.succeed("backfill", "--list").contains("has locked it"));
          assertThat(wait.isAlive()).as(wait::output).isTrue();
          application.commit("SELECT");
          assertThat(wait.awaitExit()).as(wait::output).isZero();
        }
      }
      proxied.awaitEqual();
    }
  }
}
