package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.testkit.Waits;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(HostKind.BOTH)
class RowsIT extends BehaviourTestBase {
  @Test
  void transactionsArriveAsTheyCommitted() throws SQLException {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text DEFAULT 'default')",
        "INSERT INTO t SELECT g, 'old ' || g FROM generate_series(1, 100) g");
    startAndAwait("t");

    pg.execute(
        "INSERT INTO t VALUES (101, NULL); UPDATE t SET v = NULL WHERE id = 1",
        "UPDATE t SET v = 'a' WHERE id = 2; UPDATE t SET v = 'b' WHERE id = 2; UPDATE t SET v = 'c' WHERE id = 2",
        "DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (3, 'again')",
        "INSERT INTO t VALUES (102, 'brief'); DELETE FROM t WHERE id = 102",
        "COPY t (id) FROM PROGRAM 'seq 1000 3999'",
        "BEGIN; DELETE FROM t WHERE id = 4; SAVEPOINT s; DELETE FROM t WHERE id = 5; ROLLBACK TO s; COMMIT",
        "BEGIN; DELETE FROM t WHERE id = 6; ROLLBACK",
        "BEGIN; UPDATE t SET v = 'prepared' WHERE id = 7; PREPARE TRANSACTION 'a%s'"
            .formatted(pg.name()),
        "BEGIN; UPDATE t SET v = 'undone' WHERE id = 8; PREPARE TRANSACTION 'b%s'"
            .formatted(pg.name()),
        "UPDATE t SET v = 'between' WHERE id = 9",
        "COMMIT PREPARED 'a%s'".formatted(pg.name()),
        "ROLLBACK PREPARED 'b%s'".formatted(pg.name()));

    // The blocked insert is in the WAL before the delete, and commits after it.
    try (Connection first = pg.connect();
        Statement statement = first.createStatement()) {
      statement.execute("BEGIN; UPDATE t SET v = 'first' WHERE id = 10");
      var second =
          CompletableFuture.runAsync(() -> pg.execute("INSERT INTO t VALUES (10, 'second')"));
      Waits.await("the insert to block")
          .until(
              () ->
                  pg.number(
                          "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'transactionid' AND query LIKE 'INSERT%' AND datname = current_database()")
                      == 1);
      statement.execute("DELETE FROM t WHERE id = 10; COMMIT");
      second.join();
    }
    awaitEqual("t");
    assertThat(ch.query("SELECT v FROM t_current WHERE id IN (1, 10) ORDER BY id"))
        .extracting(row -> row.get(0))
        .containsExactly(null, "second");
  }

  @Test
  void aChangedKeyLeavesNoOldRow() {
    Map<String, String> keys =
        Map.of(
            "by_int", "n",
            "by_pair", "name, n",
            "by_text", "name",
            "by_uuid", "u",
            "by_time", "at, amount",
            "by_large", "wide");
    List<String> tables = new ArrayList<>(keys.keySet());
    tables.addAll(List.of("by_index", "by_full"));
    onEach(
        tables,
        "CREATE TABLE @ (n int NOT NULL, name text NOT NULL, u uuid, at timestamptz, amount numeric, wide text, v int)",
        "ALTER TABLE @ ALTER wide SET STORAGE EXTERNAL",
        "INSERT INTO @ SELECT g, 'it''s\\' || g, md5(g::text)::uuid, now(), g / 4.0, repeat('w', 2400) || g, 0 FROM generate_series(1, 20) g");
    keys.forEach(
        (table, key) -> pg.execute("ALTER TABLE %s ADD PRIMARY KEY (%s)".formatted(table, key)));
    pg.execute(
        "ALTER TABLE by_index ADD PRIMARY KEY (n); CREATE UNIQUE INDEX by_name ON by_index (name)",
        "ALTER TABLE by_index REPLICA IDENTITY USING INDEX by_name",
        "ALTER TABLE by_full ADD PRIMARY KEY (n), REPLICA IDENTITY FULL");
    startAndAwait(tables.toArray(String[]::new));

    onEach(
        tables,
        "UPDATE @ SET v = 1 WHERE n < 10",
        "UPDATE @ SET n = -n WHERE n % 2 = 0",
        "UPDATE @ SET name = name || '!', u = md5(name)::uuid, amount = -amount WHERE n % 3 = 0",
        "UPDATE @ SET wide = wide || '!' WHERE n % 5 = 0",
        "DELETE FROM @ WHERE n % 7 = 0");
    awaitEqual(tables);
  }

  @Test
  void largeValuesSurviveUpdatesThatLeaveThemAlone() {
    List<String> tables = List.of("plain", "whole", "keyless");
    onEach(
        tables,
        "CREATE TABLE @ (id int, n int, t text, j jsonb, b bytea, a float8[])",
        "INSERT INTO @ SELECT g, 0, g || l, to_jsonb(l || g), (g || l)::bytea, ARRAY(SELECT random() FROM generate_series(1, 1000)) || 'NaN'::float8 FROM generate_series(1, 12) g, "
            + LARGE
            + " s(l)");
    pg.execute("ALTER TABLE plain ADD PRIMARY KEY (id)", "ALTER TABLE whole ADD PRIMARY KEY (id)");
    onEach(tables.subList(1, 3), "ALTER TABLE @ REPLICA IDENTITY FULL");
    startAndAwait(tables.toArray(String[]::new));

    onEach(
        tables,
        "UPDATE @ SET n = 1",
        "UPDATE @ SET id = id + 100 WHERE id < 4",
        "UPDATE @ SET t = NULL WHERE id = 4",
        // By the time that these are read, their rows have moved on, gone, or been replaced.
        "UPDATE @ SET id = 50 WHERE id = 5; UPDATE @ SET id = 51 WHERE id = 50; UPDATE @ SET id = 5 WHERE id = 6",
        "UPDATE @ SET id = 70 WHERE id = 7; DELETE FROM @ WHERE id = 70",
        "UPDATE @ SET n = 2 WHERE id = 8; DELETE FROM @ WHERE id = 8; INSERT INTO @ (id, t) VALUES (8, 'small')");
    awaitEqual(tables);
  }

  @Test
  void rowsWithoutAKeyKeepTheirMultiplicity() {
    pg.execute(
        "CREATE TABLE twins (a int, b text, c float8, d json)",
        "INSERT INTO twins SELECT g % 3, nullif(g % 2, 0), 'NaN', '{}' FROM generate_series(1, 30) g",
        "CREATE TABLE swapped (id int PRIMARY KEY DEFERRABLE, v text)",
        "INSERT INTO swapped SELECT g, 'v' || g FROM generate_series(1, 10) g");
    onEach(List.of("twins", "swapped"), "ALTER TABLE @ REPLICA IDENTITY FULL");
    startAndAwait("twins", "swapped");

    pg.execute(
        "INSERT INTO twins SELECT * FROM twins WHERE a = 0",
        "DELETE FROM twins WHERE ctid = (SELECT ctid FROM twins WHERE a = 1 LIMIT 1)",
        "UPDATE twins SET a = 1 WHERE ctid = (SELECT ctid FROM twins WHERE a = 2 LIMIT 1)",
        "UPDATE twins SET a = a",
        "UPDATE swapped SET id = 11 - id",
        "UPDATE swapped SET id = id + 1");
    awaitEqual("twins", "swapped");
  }

  @Test
  void generatedColumnsAreTheSameInStreamAndBackfill() {
    assumeTrue(POSTGRES >= 12);
    List<String> tables = new ArrayList<>(List.of("keyed", "whole", "keyless", "by_generated"));
    onEach(
        tables,
        """
        CREATE TABLE @ (id int, twice int GENERATED ALWAYS AS (id * 2) STORED, n float8, body text,
          half float8 GENERATED ALWAYS AS (n / 2) STORED, digest text GENERATED ALWAYS AS (md5(body)) STORED)""");
    pg.execute(
        "ALTER TABLE keyed ADD PRIMARY KEY (id)",
        "ALTER TABLE whole ADD PRIMARY KEY (id), REPLICA IDENTITY FULL",
        "ALTER TABLE keyless REPLICA IDENTITY FULL",
        "ALTER TABLE by_generated ADD PRIMARY KEY (twice), REPLICA IDENTITY FULL");
    if (POSTGRES >= 18) {
      pg.execute("ALTER TABLE keyed ADD computed int GENERATED ALWAYS AS (id + 1) VIRTUAL");
    }
    ch.execute(
        "CREATE TABLE whole (id Int32, twice Nullable(Int32), n Nullable(Float64), body Nullable(String), half Nullable(Float64), digest String, v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY (digest, id)");
    String insert =
        "INSERT INTO @ (id, n, body) SELECT g, g, " + LARGE + " FROM generate_series(%d, %d) g";
    onEach(tables, insert.formatted(1, 5));
    startAndAwait(tables.toArray(String[]::new));

    onEach(
        tables,
        insert.formatted(6, 10),
        "UPDATE @ SET n = 'NaN' WHERE id = 1",
        "UPDATE @ SET n = NULL, body = 'small' WHERE id IN (2, 7)",
        "UPDATE @ SET id = -id WHERE id IN (3, 8)",
        "DELETE FROM @ WHERE id IN (4, 9)");
    awaitEqual(tables);
    assertThat(awaitBackfills("keyed")).containsExactlyInAnyOrderElementsOf(tables);
  }

  @Test
  void namesStayNames() {
    Map<String, String> views =
        Map.of(
            "public.t", "t_current",
            "other.t", "other_t_current",
            "\"T\"", "T_current",
            "\"a b.c\"", "`a b.c_current`",
            "\"it's \"\"x\"\" `y` \\; --?\"", "`it's \"x\" \\`y\\` \\\\; --?_current`",
            "\"Схема\".\"表\"", "`Схема_表_current`",
            "\"Схема\".\"桌\"", "`Схема_桌_current`");
    pg.execute("CREATE SCHEMA other; CREATE SCHEMA \"Схема\"");
    List<String> tables = List.copyOf(views.keySet());
    onEach(
        tables,
        """
        CREATE TABLE @ ("Key ""1"" ?" serial PRIMARY KEY, _version int, _deleted text, _version_ int, "select" text,
          "a.b" int[], "a.c" int[], "größe `\\" text, "x" int, "X" int, "{y}" int, before int, __op text, __deleted text)""",
        "INSERT INTO @ VALUES (DEFAULT, 1, 'no', 2, "
            + LARGE
            + ", '{1}', '{1,2}', random(), 3, 4, 5, 6, 'd', 'true')");
    pipeline.start();
    Runnable compare =
        () ->
            views.forEach(
                (table, view) -> awaitSame("SELECT * FROM " + table, "SELECT * FROM " + view));
    compare.run();

    onEach(
        tables,
        "INSERT INTO @ (_version, x) VALUES (9, random() * 1e9)",
        "UPDATE @ SET _version = 0");
    compare.run();
  }
}
