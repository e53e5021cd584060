package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Waits;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Partitions that join a table while it is being copied. */
@Tag("long")
class NewPartitionsIT {
  @Test
  void aRunningCopyGoesOn() {
    try (var proxied = new ProxiedPipeline()) {
      proxied.settings.source.put("snapshot.max.rows.per.second", "400");
      proxied.start();
      withAKey(proxied);
      // Only later releases show that a partition never had a row.
      if (proxied.pg.server().majorVersion() >= 14) {
        withoutAKey(proxied);
      }
    }
  }

  private static void withAKey(ProxiedPipeline proxied) {
    proxied.pg.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (0) TO (2000);
        INSERT INTO t SELECT generate_series(1, 1500)
        """);
    String top = "SELECT max(_version) FROM t WHERE id = 1500 HAVING count() > 0";
    String version =
        Waits.await("the first chunk")
            .ignoreExceptions()
            .until(() -> proxied.ch.value(top), Objects::nonNull);
    proxied.pg.execute(
        "CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (2000) TO (3000)",
        "CREATE TABLE t2 (id int PRIMARY KEY); INSERT INTO t2 VALUES (3001); ALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (3000) TO (4000)",
        "INSERT INTO t VALUES (2001)");
    assertThat(proxied.ch.number("SELECT count() FROM t WHERE id = 1"))
        .as("copied too soon")
        .isZero();
    proxied.awaitEqual("t");
    assertThat(proxied.ch.value(top)).as("no second copy").isEqualTo(version);
  }

  /** The copy stands still, in the midst of its one snapshot, while ClickHouse takes nothing. */
  private static void withoutAKey(ProxiedPipeline proxied) {
    proxied.toClickHouse.hang();
    proxied.pg.execute(
        """
        CREATE TABLE u (id int, v text) PARTITION BY RANGE (id);
        CREATE TABLE u0 PARTITION OF u FOR VALUES FROM (0) TO (9000); ALTER TABLE u0 REPLICA IDENTITY FULL;
        INSERT INTO u SELECT g, repeat('x', 20000) FROM generate_series(1, 5000) g
        """);
    Waits.await("a stalled copy")
        .until(
            () ->
                !proxied
                    .pg
                    .query(
                        "SELECT 1 FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE relation = 'u0'::regclass AND wait_event = 'ClientWrite' AND datname = current_database() AND now() - query_start > '1.2 s'")
                    .isEmpty());
    proxied.pg.execute(
        "CREATE TABLE u1 PARTITION OF u FOR VALUES FROM (9000) TO (9999); ALTER TABLE u1 REPLICA IDENTITY FULL");
    proxied.toClickHouse.restore();
    proxied.pipeline.awaitLog("Read all 5000 rows of public.u");
    proxied.pg.execute("INSERT INTO u VALUES (9001, 'new')");
    proxied.awaitEqual("u");
    assertThat(proxied.pipeline.log()).containsOnlyOnce("Table public.u needs a backfill");
    assertThat(
            proxied.ch.number(
                "SELECT uniqExact(bitShiftRight(_version, 40)) FROM u WHERE id < 9000"))
        .isOne();
  }
}
