package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.Servers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** ClickHouse takes no rows. Walhouse has a heap of 256 MB, and dies if it hoards them. */
class OutageIT {
  private static final String STORED_POSITION =
      "SELECT JSONExtractUInt(value, 'lsn') FROM _walhouse_offsets FINAL";

  @Test
  void theSlotIsTheQueueWhileClickHouseIsDown() {
    try (var postgres = PostgresServer.start(Map.of("wal_sender_timeout", "8s"));
        var rig = new Rig(Host.STANDALONE, postgres)) {
      rig.pg.execute("CREATE TABLE wide (id int PRIMARY KEY, v text)");
      rig.start();
      String sender = rig.slot("active_pid");
      rig.toClickHouse.refuse();
      String firstUnwritten = rig.write();
      // 400 MB on the wire, and little on either disk.
      rig.pg.execute(
          "INSERT INTO wide SELECT g, repeat(md5(g::text), 3200) FROM generate_series(1, 4000) g");

      rig.process()
          .awaitOutput(
              "MB of WAL on the Postgres server's disk while the destination takes no rows");
      assertThat(rig.slot("active_pid"))
          .as(
              () ->
                  "the WAL sender, past its timeout\n" + postgres.output() + rig.process().output())
          .isEqualTo(sender);
      assertHeldBefore(rig, firstUnwritten);

      postgres.shutDown();
      assertThat(postgres.output()).doesNotContain("replication timeout");
      postgres.restart();
      rig.process().assertAlive();
      rig.process().kill();
      rig.pipeline.launch();
      rig.process().awaitOutput("Retrying");
      assertHeldBefore(rig, firstUnwritten);

      rig.toClickHouse.restore();
      rig.settle();
      assertThat(
              rig.ch.number(
                  "SELECT uniqExact(id) FROM wide_current WHERE v = repeat(lower(hex(MD5(toString(id)))), 3200)"))
          .isEqualTo(4000);
    }
  }

  /** These never fill the sink's buffer, so nothing slows the source down. */
  @Test
  void recordsThatTheSinkPassesOverAreNotHoardedBehindAnUnconfirmedRow() {
    try (var rig = new Rig()) {
      rig.pg.execute("CREATE TABLE ignored (id int PRIMARY KEY, v text)");
      rig.settings.sink.put("topics.regex", ".*\\.key(ed|less)");
      rig.start();
      rig.ch.execute("ALTER TABLE keyless MODIFY SETTING table_readonly = 1");
      rig.write();
      rig.pg.execute(
          "INSERT INTO ignored SELECT g, repeat('x', 4 << 20) FROM generate_series(1, 80) g");
      rig.pg.execute("INSERT INTO keyed (v) VALUES ('behind them')");
      rig.awaitEqual("keyed");

      rig.ch.execute("ALTER TABLE keyless RESET SETTING table_readonly");
      rig.settle();
    }
  }

  @OnEachHost
  void aTableThatRefusesRowsHoldsTheOffsetButNotTheOtherTable(Host host) {
    try (var clickHouse =
            ClickHouseServer.start(
                "<max_server_memory_usage>3000000000</max_server_memory_usage>", "");
        var rig = new Rig(host, Servers.POSTGRES, clickHouse)) {
      rig.start();
      outlast(
          rig,
          "TABLE_IS_PERMANENTLY_READ_ONLY",
          "ALTER TABLE keyless MODIFY SETTING table_readonly = 1",
          "ALTER TABLE keyless RESET SETTING table_readonly");
      outlast(
          rig,
          "TOO_MANY_PARTS",
          "ALTER TABLE keyless MODIFY SETTING parts_to_throw_insert = 1",
          "ALTER TABLE keyless RESET SETTING parts_to_throw_insert");
      outlast(
          rig,
          "MEMORY_LIMIT_EXCEEDED",
          "CREATE MATERIALIZED VIEW greedy ENGINE = Null AS SELECT arraySum(range(toUInt64(length(v)) * 7500000)) AS n FROM keyless",
          "DROP VIEW greedy");
    }
  }

  private static void outlast(Rig rig, String error, String cause, String cure) {
    rig.ch.execute(cause);
    String firstUnwritten = rig.write();
    String refusals = "SELECT sum(value) FROM system.errors WHERE name = '" + error + "'";
    Waits.await(error).until(() -> rig.ch.number(refusals) >= 5);
    rig.awaitEqual("keyed");
    if (rig.pipeline instanceof StandalonePipeline) {
      assertHeldBefore(rig, firstUnwritten);
    }
    // Whatever the sink had wrongly confirmed would not come again.
    rig.pipeline.crash();
    rig.ch.execute(cure);
    rig.pipeline.start();
    rig.settle();
  }

  private static void assertHeldBefore(Rig rig, String position) {
    assertThat(rig.slot("confirmed_flush_lsn < '" + position + "'")).isEqualTo("t");
    assertThat(rig.ch.number(STORED_POSITION))
        .isLessThan(rig.pg.number("SELECT '" + position + "'::pg_lsn - '0/0'"));
  }
}
