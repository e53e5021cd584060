package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Destinations that the user created. */
class ExistingTablesIT extends BehaviourTestBase {
  private void create(List<String> tables) {
    onEach(
        tables,
        "CREATE TABLE @ (id serial PRIMARY KEY, name text NOT NULL, active bool NOT NULL, at timestamp(0) NOT NULL)",
        "INSERT INTO @ SELECT g, 'v' || g, g % 2 = 0, date '2020-01-01' + 20 * g FROM generate_series(1, 9) g");
  }

  private void createDestination(String table, String rest) {
    ch.execute(
        "CREATE TABLE " + table + " (id UInt64, name String, active UInt8, at DateTime, " + rest);
  }

  private void write(List<String> tables) {
    onEach(
        tables,
        "UPDATE @ SET name = 'z' WHERE id < 4; UPDATE @ SET name = 'm', at = at + '1 year' WHERE id < 3",
        "UPDATE @ SET name = 'a' WHERE id = 1",
        "DELETE FROM @ WHERE id IN (4, 5); INSERT INTO @ VALUES (5, 'again', true, '2021-01-01')",
        "UPDATE @ SET id = 60 WHERE id = 6");
  }

  private void awaitFinal(List<String> tables) {
    tables.forEach(
        table ->
            awaitSame("TABLE " + table, "SELECT id, name, active, at FROM " + table + " FINAL"));
  }

  @Test
  void theLastChangeWinsAndDeletedRowsLeaveFinal() {
    List<String> tables = List.of("extras", "shirath", "peerdb", "clock");
    create(tables);
    createDestination(
        "extras",
        "d UInt8 DEFAULT 7, m UInt64 MATERIALIZED id * 2, l ALIAS length(name), v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY id");
    createDestination("shirath", "ver UInt64) ENGINE = ReplacingMergeTree(ver) ORDER BY id");
    createDestination(
        "peerdb",
        "_peerdb_synced_at DateTime64(9) DEFAULT now64(), _peerdb_is_deleted Int8, _peerdb_version Int64) ENGINE = ReplacingMergeTree(_peerdb_version) ORDER BY id");
    createDestination(
        "clock",
        "_ingested_at DateTime DEFAULT now()) ENGINE = ReplacingMergeTree(_ingested_at) ORDER BY id");
    String theirs = "SELECT number, 'theirs', toUnixTimestamp64Nano(now64(9)) FROM numbers(1, 9)";
    ch.execute(
        "INSERT INTO shirath (id, name, ver) " + theirs,
        "INSERT INTO peerdb (id, name, _peerdb_version) " + theirs);
    pipeline.start();
    awaitFinal(tables);
    write(tables);
    awaitFinal(tables);
    awaitEqual(tables);
    assertThat(ch.query("SELECT d, m, l FROM extras FINAL WHERE id = 5"))
        .containsExactly(List.of("7", "10", "5"));

    pg.execute(
        "ALTER TABLE extras DROP active, ALTER id TYPE bigint",
        "UPDATE extras SET name = 'altered'");
    awaitEqual("extras");
    assertThat(columns("extras")).contains("id UInt64", "active UInt8");

    pg.execute("INSERT INTO shirath VALUES (-1, 'negative', true, now())");
    assertThat(pipeline.awaitHold("column id of public.shirath")).contains("UInt64", "id=-1");
  }

  @Test
  void sortingOutsideTheKeyLeavesNoStaleRowsWithFullIdentity() {
    List<String> tables = List.of("sorted", "parted", "flagless");
    create(tables);
    createDestination(
        "sorted",
        "v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY (name, id)");
    createDestination(
        "parted",
        "v UInt64, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) PARTITION BY toYYYYMM(at) ORDER BY id");
    createDestination("flagless", "v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY (at, id)");
    onEach(tables, "ALTER TABLE @ REPLICA IDENTITY FULL");
    pipeline.start();
    awaitFinal(tables);
    write(tables);
    awaitFinal(tables);
  }

  @Test
  void sortingOutsideTheKeyIsRefusedWithoutFullIdentity() {
    create(List.of("t"));
    createDestination(
        "t", "v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY (name, id)");
    pipeline.launch();
    String fix = "ALTER TABLE \"public\".\"t\" REPLICA IDENTITY FULL";
    String advice = pipeline.awaitHold("outside the key");
    assertThat(advice).contains(fix);
    assertThat(ch.number("SELECT count() FROM t")).isZero();

    pg.execute("DELETE FROM t WHERE id = 9", "UPDATE t SET name = 'meanwhile' WHERE id = 8", fix);
    if (host == HostKind.CONNECT) {
      assertThat(advice).contains("walhouse backfill public.t --connect");
      pipeline.succeed("backfill", "public.t");
    }
    awaitEqual("t");
    write(List.of("t"));
    awaitEqual("t");
  }

  @Test
  void aPlainMergeTreeIsALogThatARetryDoesNotRepeat() {
    create(List.of("log"));
    createDestination("log", "op String, _version UInt128) ENGINE = MergeTree ORDER BY name");
    ch.execute(
        "CREATE MATERIALIZED VIEW seen ENGINE = MergeTree ORDER BY id AS SELECT id, op, sleepEachRow(1) AS pause FROM log WHERE name = 'slow'");
    try (TcpProxy proxy = TcpProxy.to(ch.server().port())) {
      settings.sink.put("clickhouse.url", ch.url(proxy));
      startAndAwait("log");
      pg.execute("UPDATE log SET name = 'slow' WHERE id < 3");
      String inserting =
          "SELECT count() FROM system.processes WHERE query_kind = 'Insert' AND elapsed > 0.3 AND query LIKE '%"
              + ch.name()
              + "%log%'";
      Waits.await("the slow insert")
          .until(() -> ch.number(inserting) > 0 || ch.number("SELECT count() FROM seen") > 0);
      proxy.cut();
      pg.execute("DELETE FROM log WHERE id = 1");
      awaitEqual("log");
      pipeline.stop();
    }
    assertThat(ch.query("SELECT op, id FROM log WHERE op != 'r' ORDER BY _version"))
        .containsExactly(List.of("u", "1"), List.of("u", "2"), List.of("d", "1"));
    assertThat(ch.number("SELECT count() FROM seen")).isEqualTo(2);
  }

  @Test
  void aDistributedTableKeepsEachKeyOnOneShard() {
    assumeTrue(ClickHouseServer.SELECTED_MODE.isEmpty(), "The model of replicas has one shard");
    ClickHouseServer other = SharedServers.CLICKHOUSE;
    try (ClickHouseServer front = ClickHouseServer.startInFrontOf(other)) {
      use(SharedServers.POSTGRES.createDatabase(), front.createDatabase());
      create(List.of("t"));
      createDestination(
          "t_local", "v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY id");
      ch.execute(
          "CREATE TABLE t AS t_local ENGINE = Distributed(pair, currentDatabase(), t_local, id)",
          "SYSTEM STOP DISTRIBUTED SENDS t");
      other
          .database("system")
          .execute("CREATE DATABASE " + ch.name(), ch.value("SHOW CREATE t_local"));
      try (ClickHouseDatabase second = other.database(ch.name())) {
        startAndAwait("t");
        write(List.of("t"));
        awaitEqual("t");
        assertThat(second.query("SELECT DISTINCT id % 2 FROM t_local"))
            .containsExactly(List.of("0"));
        assertThat(ch.query("SELECT DISTINCT id % 2 FROM t_local")).containsExactly(List.of("1"));
        pipeline.stop();
      }
    }
  }

  @Test
  void aTableWithoutAMatchingColumnGetsNoRowOfDefaults() {
    create(List.of("t"));
    ch.execute("CREATE TABLE t (x Int32) ENGINE = MergeTree ORDER BY x");
    pipeline.launch();
    pipeline.awaitHold("No column of public.t matches");
    assertThat(ch.number("SELECT count() FROM t")).isZero();
  }
}
