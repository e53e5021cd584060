package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * A log holds each change once, with the values that the row had then. An archive keeps each row
 * once.
 */
class HistoryIT extends BehaviourTestBase {

  /** The first letter of a large value stands for it. */
  private static String large(char letter) {
    return "'" + letter + "' || " + LARGE;
  }

  private void awaitLog(String table, String version, String changes) {
    awaitSame(
        "SELECT '" + changes + "'::text AS changes",
        "SELECT arrayStringConcat(groupArray(concatWithSeparator(':', _op, toString(id), ifNull(status, ''), left(ifNull(body, ''), 1))), ' ') AS changes FROM (SELECT * FROM %s ORDER BY %s, id)"
            .formatted(table, version));
  }

  @Test
  void anUntouchedValueComesFromThePreviousVersion() {
    pg.execute(
        "CREATE TABLE docs (id int PRIMARY KEY, status text, body text, parts text[])",
        "INSERT INTO docs VALUES (1, 'old', %s, ARRAY[%s])".formatted(large('O'), large('P')));
    ch.execute(
        "CREATE TABLE own (id Int32, status Nullable(String), body Nullable(String), _op String) ENGINE = MergeTree ORDER BY id");
    settings.mapper =
        mapper(
            "{'source_table': 'docs'}",
            "{'source_table': 'docs', 'dest_table': 'log', 'mode': 'append'}",
            "{'source_table': 'docs', 'dest_table': 'own'}",
            "{'source_table': 'docs', 'dest_table': 'archive', 'deletes': 'ignore'}");
    startAndAwait("docs");
    awaitBackfills("docs");
    String parts = pg.value("SELECT md5(parts[1]) FROM docs");
    pipeline.stop();

    pg.execute(
        "INSERT INTO docs VALUES (2, 'draft', %s)".formatted(large('A')),
        "UPDATE docs SET status = 'signed' WHERE id = 2",
        "UPDATE docs SET status = 'amended', body = %s WHERE id = 2".formatted(large('B')),
        "UPDATE docs SET status = 'seen' WHERE id = 1",
        "UPDATE docs SET id = 3 WHERE id = 1",
        "UPDATE docs SET body = %s WHERE id = 3".formatted(large('C')),
        "UPDATE docs SET status = 'void' WHERE id = 3",
        "DELETE FROM docs WHERE id = 3");
    startAndAwait("docs");

    String changes =
        "r:1:old:O c:2:draft:A u:2:signed:A u:2:amended:B u:1:seen:O d:1:: c:3:seen:O u:3:seen:C u:3:void:C d:3::";
    awaitLog("log", "_version", changes);
    awaitSame(
        "SELECT 'O A A B O O C C'::text AS bodies",
        "SELECT arrayStringConcat(groupArray(left(body, 1)), ' ') AS bodies FROM (SELECT * FROM own WHERE _op != 'd' ORDER BY _walhouse_version)");
    awaitSame(
        "SELECT * FROM (VALUES (1, 'seen', 'O'), (2, 'amended', 'B'), (3, 'void', 'C')) v(id, status, body)",
        "SELECT id, status, left(body, 1) AS body FROM archive_current");
    assertThat(ch.value("SELECT lower(hex(MD5(parts[1]))) FROM archive_current WHERE id = 3"))
        .isEqualTo(parts);
  }

  @Test
  void aReplayAndASecondCopyAddOnlyWhatDiffers() {
    pg.execute(
        "CREATE TABLE docs (id int PRIMARY KEY, status text, body text)",
        "INSERT INTO docs VALUES (1, 'a', 'x'), (2, 'a', 'x'), (3, 'a', 'x')");
    settings.mapper =
        mapper(
            "{'source_table': 'docs', 'mode': 'append'}",
            "{'source_table': 'docs', 'dest_table': 'ops', 'mode': 'append', 'remap': {'id': '{id}', 'did': '{__op}'}}");
    startAndAwait("docs");
    pg.execute("UPDATE docs SET status = 'b' WHERE id = 1");
    awaitEqual("docs");
    pipeline.crash();
    pipeline.start();
    pipeline.succeed("backfill", "docs", "--wait");
    pg.execute(
        "ALTER TABLE docs ADD flag bool DEFAULT false", "INSERT INTO docs VALUES (4, 'c', 'y')");
    awaitEqual("docs");
    awaitBackfills("docs");
    String changes = "r:1:a:x r:2:a:x r:3:a:x u:1:b:x c:4:c:y";
    awaitLog("docs", "_version", changes);

    // A rewrite changes a value without a trace in the WAL.
    pg.execute(
        "ALTER TABLE docs ALTER status TYPE text USING CASE id WHEN 2 THEN 'z' ELSE status END");
    awaitLog("docs", "_version", changes + " r:2:z:x");
    pg.execute("TRUNCATE docs");
    awaitLog("docs", "_version", changes + " r:2:z:x d:1:: d:2:: d:3:: d:4::");
    awaitSame("SELECT 9 AS n", "SELECT count() AS n FROM ops");
  }

  @Test
  void aNewColumnDoesNotDoubleRowsWithoutAKey() {
    pg.execute(
        "CREATE TABLE bag (n int); ALTER TABLE bag REPLICA IDENTITY FULL",
        "INSERT INTO bag SELECT g % 1000 FROM generate_series(1, 3000) g");
    settings.mapper =
        mapper(
            "{'source_table': 'bag', 'deletes': 'ignore'}",
            "{'source_table': 'bag', 'dest_table': 'log', 'mode': 'append', 'remap': {'n': '{n}'}}");
    startAndAwait("bag");
    awaitBackfills("bag");
    pg.execute(" DELETE FROM bag WHERE n < 10", "ALTER TABLE bag ADD b bool DEFAULT false");
    pg.execute("INSERT INTO bag VALUES (-1, true)");
    String kept = "SELECT n, false AS b FROM generate_series(0, 9) n, generate_series(1, 3)";
    awaitSame("TABLE bag UNION ALL " + kept, "SELECT * FROM bag_current");
    awaitBackfills("bag");

    pg.execute("ALTER TABLE bag ADD drawn float8 DEFAULT random()");
    awaitSame(
        "TABLE bag UNION ALL SELECT *, NULL FROM (" + kept + ") k", "SELECT * FROM bag_current");
    pipeline.succeed("backfill", "bag", "--wait");
    pg.execute("INSERT INTO bag VALUES (-2)");
    awaitSame(
        "TABLE bag UNION ALL SELECT *, NULL FROM (" + kept + ") k", "SELECT * FROM bag_current");
    awaitSame(
        "SELECT n FROM bag UNION ALL SELECT n FROM (" + kept + ") k",
        "SELECT n FROM log WHERE _op != 'd'");
  }

  @Test
  void withoutItsFirstCopyALogNeedsWholeRows() {
    pg.execute(
        "CREATE TABLE docs (id int PRIMARY KEY, status text, body text)",
        "CREATE TABLE bag (n int); ALTER TABLE bag REPLICA IDENTITY FULL",
        "INSERT INTO docs VALUES (1, 'old', %s)".formatted(large('O')));
    settings.source.put("snapshot.mode", "no_data");
    settings.mapper =
        mapper("{'source_table': 'docs', 'mode': 'append'}", "{'source_table': 'bag'}");
    pipeline.launch();
    String fix = "ALTER TABLE \"public\".\"docs\" REPLICA IDENTITY FULL";
    assertThat(pipeline.awaitFailure()).contains(fix);

    pg.execute(fix);
    pipeline.start();
    pg.execute("UPDATE docs SET status = 'seen'", "INSERT INTO bag VALUES (1)");

    awaitLog("docs", "_version", "u:1:seen:O");
    awaitEqual("bag");
  }

  @Test
  void copiesUnderWritesLeaveEachChangeOnceWithoutAKey() {
    pg.execute(
        "CREATE TABLE bag (id int, n int); ALTER TABLE bag REPLICA IDENTITY FULL",
        "INSERT INTO bag SELECT g, 0 FROM generate_series(1, 20) g");
    settings.mapper =
        mapper(
            "{'source_table': 'bag', 'deletes': 'ignore'}",
            "{'source_table': 'bag', 'dest_table': 'log', 'mode': 'append'}");
    startAndAwait("bag");
    awaitBackfills("bag");

    CompletableFuture<Void> copies =
        CompletableFuture.runAsync(
            () -> List.of(1, 2).forEach(n -> pipeline.succeed("backfill", "bag", "--wait")),
            work -> new Thread(work, "operator").start());
    while (!copies.isDone()) {
      pg.execute(
          "DO $$ BEGIN UPDATE bag SET n = n + 1 WHERE id = 1 + (random() * 19)::int; PERFORM pg_sleep(0.005); END $$");
    }
    copies.join();

    awaitEqual("bag");
    awaitSame("SELECT id, generate_series(0, n) AS n FROM bag", "SELECT id, n FROM log");
  }

  @Test
  void aColumnGeneratedFromAnUntouchedValueNeedsWholeRows() {
    assumeTrue(POSTGRES >= 12 && POSTGRES < 18);
    pg.execute(
        "CREATE TABLE docs (id int PRIMARY KEY, status text, body text, digest text GENERATED ALWAYS AS (md5(status || body)) STORED)",
        "INSERT INTO docs VALUES (1, 'old', %s)".formatted(large('O')));
    settings.mapper = mapper("{'source_table': 'docs', 'mode': 'append'}");
    startAndAwait("docs");

    pg.execute("UPDATE docs SET status = 'seen'");
    String fix = "ALTER TABLE \"public\".\"docs\" REPLICA IDENTITY FULL";
    assertThat(pipeline.awaitHold("column digest")).contains(fix);
    pg.execute(fix);

    pipeline.awaitNoHold();
    awaitEqual("docs");
    awaitLog("docs", "_version", "r:1:old:O u:1:seen:O");
  }
}
