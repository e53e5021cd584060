package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.SharedServers;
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
        var proxied = new ProxiedPipeline(HostKind.STANDALONE, postgres)) {
      proxied.pg.execute("CREATE TABLE wide (id int PRIMARY KEY, v text)");
      proxied.start();
      String sender = proxied.slot("active_pid");
      proxied.toClickHouse.refuse();
      String firstUnwritten = proxied.write();
      // 400 MB on the wire, and little on either disk.
      proxied.pg.execute(
          "INSERT INTO wide SELECT g, repeat(md5(g::text), 3200) FROM generate_series(1, 4000) g");

      proxied
          .process()
          .awaitOutput(
              "MB of WAL on the Postgres server's disk while the destination takes no rows");
      assertThat(proxied.slot("active_pid"))
          .as(
              () ->
                  "the WAL sender, past its timeout\n"
                      + postgres.output()
                      + proxied.process().output())
          .isEqualTo(sender);
      assertHeldBefore(proxied, firstUnwritten);

      postgres.shutDown();
      assertThat(postgres.output()).doesNotContain("replication timeout");
      postgres.restart();
      proxied.process().assertAlive();
      proxied.process().kill();
      proxied.pipeline.launch();
      proxied.process().awaitOutput("Retrying");
      assertHeldBefore(proxied, firstUnwritten);

      proxied.toClickHouse.restore();
      proxied.settle();
      assertThat(
              proxied.ch.number(
                  "SELECT uniqExact(id) FROM wide_current WHERE v = repeat(lower(hex(MD5(toString(id)))), 3200)"))
          .isEqualTo(4000);
    }
  }

  /** These never fill the sink's buffer, so nothing slows the source down. */
  @Test
  void recordsThatTheSinkPassesOverAreNotHoardedBehindAnUnconfirmedRow() {
    try (var proxied = new ProxiedPipeline()) {
      proxied.pg.execute("CREATE TABLE ignored (id int PRIMARY KEY, v text)");
      proxied.settings.sink.put("topics.regex", ".*\\.key(ed|less)");
      proxied.start();
      proxied.ch.execute("ALTER TABLE keyless MODIFY SETTING table_readonly = 1");
      proxied.write();
      proxied.pg.execute(
          "INSERT INTO ignored SELECT g, repeat('x', 4 << 20) FROM generate_series(1, 80) g");
      proxied.pg.execute("INSERT INTO keyed (v) VALUES ('behind them')");
      proxied.awaitEqual("keyed");

      proxied.ch.execute("ALTER TABLE keyless RESET SETTING table_readonly");
      proxied.settle();
    }
  }

  @OnEachHost
  void aTableThatRefusesRowsHoldsTheOffsetButNotTheOtherTable(HostKind host) {
    try (var clickHouse =
            ClickHouseServer.start(
                "<max_server_memory_usage>3000000000</max_server_memory_usage>", "");
        var proxied = new ProxiedPipeline(host, SharedServers.POSTGRES, clickHouse)) {
      proxied.start();
      outlast(
          proxied,
          "TABLE_IS_PERMANENTLY_READ_ONLY",
          "ALTER TABLE keyless MODIFY SETTING table_readonly = 1",
          "ALTER TABLE keyless RESET SETTING table_readonly");
      outlast(
          proxied,
          "TOO_MANY_PARTS",
          "ALTER TABLE keyless MODIFY SETTING parts_to_throw_insert = 1",
          "ALTER TABLE keyless RESET SETTING parts_to_throw_insert");
      outlast(
          proxied,
          "MEMORY_LIMIT_EXCEEDED",
          "CREATE MATERIALIZED VIEW greedy ENGINE = Null AS SELECT arraySum(range(toUInt64(length(v)) * 7500000)) AS n FROM keyless",
          "DROP VIEW greedy");
    }
  }

  private static void outlast(ProxiedPipeline proxied, String error, String cause, String fix) {
    proxied.ch.execute(cause);
    String firstUnwritten = proxied.write();
    String refusals = "SELECT sum(value) FROM system.errors WHERE name = '" + error + "'";
    Waits.await(error).until(() -> proxied.ch.number(refusals) >= 5);
    proxied.awaitEqual("keyed");
    if (proxied.pipeline instanceof StandalonePipeline) {
      assertHeldBefore(proxied, firstUnwritten);
    }
    // Whatever the sink had wrongly confirmed would not come again.
    proxied.pipeline.crash();
    proxied.ch.execute(fix);
    proxied.pipeline.start();
    proxied.settle();
  }

  private static void assertHeldBefore(ProxiedPipeline proxied, String position) {
    assertThat(proxied.slot("confirmed_flush_lsn < '" + position + "'")).isEqualTo("t");
    assertThat(proxied.ch.number(STORED_POSITION))
        .isLessThan(proxied.pg.number("SELECT '" + position + "'::pg_lsn - '0/0'"));
  }
}
