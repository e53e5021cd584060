package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ManagedPostgres;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.WalhouseProcess;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What hosted services are reported to do, on a stand-in in front of a real server. */
class ManagedPostgresIT {
  private static final String FIRST_VERSION = "SELECT _version FROM keyed FINAL WHERE id = 1";

  /** Aurora's positions, Neon's logins and Supabase's schema for extensions, all at once. */
  @OnEachHost
  void copiesStreamsAndVerifies(HostKind host) {
    try (var proxied = new ProxiedPipeline(host, SharedServers.POSTGRES);
        var service = serve(proxied)) {
      ManagedPostgres.misplaceMessages(proxied.pg);
      proxied.settings.source.put("snapshot.max.rows.per.second", "400");
      proxied.pg.execute(
          "CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA extensions; CREATE EXTENSION ltree SCHEMA extensions",
          "CREATE TABLE tree (name extensions.citext, path extensions.ltree, n int, big text, PRIMARY KEY (name, path))",
          "ALTER TABLE tree ALTER big SET STORAGE EXTERNAL",
          "INSERT INTO tree SELECT chr(65 + g % 20 + g % 2 * 32), ('a.' || g)::extensions.ltree, g, repeat('x', 2500) FROM generate_series(1, 300) g");
      service.suspend(3);
      proxied.start();
      proxied.awaitEqual("tree");

      service.suspend(4);
      proxied.pg.execute("UPDATE tree SET n = -n WHERE n % 3 = 0");
      proxied.awaitEqual("tree");
      assertThat(service.isAwake()).isTrue();

      if (host == HostKind.STANDALONE) {
        proxied.ch.execute("DELETE FROM tree WHERE n = 7");
        assertThat(proxied.pipeline.succeed("verify", "tree", "--repair"))
            .containsIgnoringCase("repaired");
        proxied.awaitEqual("tree");
      }
    }
  }

  @Test
  @Tag("long")
  void checkFindsWhatWouldKeepEveryBackfillFromWorking() {
    try (var proxied = new ProxiedPipeline()) {
      String user = proxied.pg.name();
      proxied.settings.source.putAll(Map.of("database.user", user, "database.password", "secret"));
      proxied.pg.execute(
          "CREATE SCHEMA extensions; CREATE EXTENSION ltree SCHEMA extensions; CREATE TABLE tree (path extensions.ltree PRIMARY KEY)",
          "CREATE ROLE @ LOGIN REPLICATION PASSWORD 'secret'; GRANT SELECT ON tree TO @; CREATE PUBLICATION @ FOR TABLE tree"
              .replace("@", user));
      ManagedPostgres.misplaceMessages(proxied.pg);
      proxied.pg.execute("REVOKE EXECUTE ON FUNCTION pg_logical_emit_message FROM PUBLIC");
      String problems = failedCheck(proxied);
      assertThat(problems).contains("may not write markers", "may not use schema extensions");

      Pattern.compile("GRANT (EXECUTE|USAGE) [^;]+")
          .matcher(problems)
          .results()
          .forEach(fix -> proxied.pg.execute(fix.group()));
      proxied.pipeline.succeed("check");

      ManagedPostgres.misplaceEndOfWal(proxied.pg);
      assertThat(failedCheck(proxied)).contains("No backfill would ever start");
    }
  }

  private static String failedCheck(ProxiedPipeline proxied) {
    try (WalhouseProcess check = proxied.pipeline.command("check")) {
      assertThat(check.awaitExit()).as(check::output).isOne();
      return check.output();
    }
  }

  /** Azure refuses TIMELINE_HISTORY. */
  @Test
  @Tag("long")
  void followsANewTimelineWithoutItsHistoryUnlessChangesWereLost() {
    try (var postgres = PostgresServer.start();
        var proxied = new ProxiedPipeline(HostKind.STANDALONE, postgres);
        var service = serve(proxied)) {
      assumeTrue(postgres.majorVersion() >= 12);
      service.refuseTimelineHistory();
      proxied.start();
      String version = proxied.ch.value(FIRST_VERSION);

      startNewTimeline(proxied);
      proxied.settle();
      int requests = service.timelineHistoryRequests();
      assertThat(requests).isPositive();
      proxied.toPostgres.cut();
      proxied.settle();
      assertThat(service.timelineHistoryRequests()).as("on the same timeline").isEqualTo(requests);
      assertThat(proxied.ch.value(FIRST_VERSION)).as("no second copy").isEqualTo(version);

      postgres.takeSnapshot();
      proxied.settle();
      proxied.toPostgres.refuse();
      postgres.restoreSnapshot();
      startNewTimeline(proxied);
      // The server writes past the position, and forgets where its recovery ended.
      proxied.pg.execute("INSERT INTO keyed (v) SELECT 'other' FROM generate_series(1, 5000)");
      postgres.shutDown();
      postgres.restart();
      proxied.toPostgres.restore();
      assertThat(proxied.pipeline.awaitFailure())
          .contains("restored or promoted", "walhouse resync");
    }
  }

  /** As in a failover that keeps the slot. */
  private static void startNewTimeline(ProxiedPipeline proxied) {
    proxied.pg.execute("COPY (SELECT WHERE false) TO PROGRAM 'touch standby.signal'");
    proxied.pg.server().restart();
    proxied.pg.server().promote();
  }

  private static ManagedPostgres serve(ProxiedPipeline proxied) {
    var service = new ManagedPostgres(proxied.toPostgres.port());
    proxied.settings.source.put("database.port", String.valueOf(service.port()));
    return service;
  }
}
