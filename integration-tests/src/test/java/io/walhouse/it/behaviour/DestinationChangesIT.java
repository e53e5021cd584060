package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What users add to a destination stays, and what they change in it is made right. */
class DestinationChangesIT extends BehaviourTestBase {

  @Test
  void keysThatWouldBeStoredAlikeStopUntilTheyGetAWiderType() {
    pg.execute(
        "CREATE TABLE t (until timestamptz PRIMARY KEY, v text)",
        "INSERT INTO t VALUES ('9999-12-31 23:59:59.999999Z', 'last'), ('2020-01-10 10:00Z', 'usual')");
    settings.mapper =
        mapper(
            "{'source_table': 't'}",
            "{'source_table': 't', 'dest_table': 'archive', 'deletes': 'ignore'}");
    startAndAwait("t");
    pipeline.stop();

    settings.mapper = mapper("{'source_table': 't'}");
    pipeline.start();

    pg.execute("INSERT INTO t VALUES ('infinity', 'never')");
    assertThat(pipeline.awaitHold("column until"))
        .contains("part of the key", "\"types\": {\"until\": \"String\"}");
    settings.mapper =
        mapper(
            "{'source_table': 't', 'types': {'until': 'String'}}",
            "{'source_table': 't', 'dest_table': 'archive', 'deletes': 'ignore', 'types': {'until': 'String'}}");
    pipeline.editMapper();

    awaitSame("SELECT until::text, v FROM t", "SELECT * FROM t_current");
    awaitSame("SELECT until::text, v FROM t", "SELECT * FROM archive_current");
  }

  @Test
  void aColumnThatIsMadeTextInClickHouseIsCopiedAgain() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, tags text[])",
        "INSERT INTO t VALUES (1, '{a,b}'), (2, NULL)");
    startAndAwait("t");
    awaitBackfills("t");
    pg.execute("INSERT INTO t VALUES (3, '{{a},{b}}')");
    Matcher fix = Pattern.compile("(ALTER TABLE .*?);").matcher(pipeline.awaitHold("column tags"));
    assertThat(fix.find()).isTrue();

    ch.execute(fix.group(1));
    if (host == HostKind.CONNECT) {
      assertThat(pipeline.awaitHold("has not received all changes"))
          .contains("walhouse backfill public.t");
      pipeline.succeed("backfill", "t");
    }

    awaitSame("SELECT id, tags::text FROM t", "SELECT * FROM t_current");
  }

  @Test
  void aRebuildAndARenameKeepWhatTheUserAdded() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, day date NOT NULL, note text)",
        "INSERT INTO t VALUES (1, '2020-01-01', 'a')");
    startAndAwait("t");
    awaitBackfills("t");
    ch.execute(
        "ALTER TABLE t MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild', merge_max_block_size = 4096",
        "ALTER TABLE t MODIFY COLUMN note CODEC(ZSTD(3)), ADD COLUMN seen UInt8 DEFAULT 7, ADD COLUMN twice Int64 MATERIALIZED id * 2, ADD INDEX by_day day TYPE minmax, ADD PROJECTION by_note (SELECT id, day ORDER BY day)",
        "ALTER TABLE t MODIFY TTL day + INTERVAL 50 YEAR",
        "CREATE MATERIALIZED VIEW ids ENGINE = MergeTree ORDER BY () AS SELECT t.note AS note FROM t");

    pg.execute(
        "ALTER TABLE t ALTER id TYPE bigint", "INSERT INTO t VALUES (1e10, '2020-01-02', 'b')");
    awaitEqual("t");
    awaitBackfills("t");
    assertThat(ch.value("SHOW CREATE t"))
        .contains(
            "`id` Int64",
            "CODEC(ZSTD(3))",
            "DEFAULT 7",
            "MATERIALIZED id * 2",
            "INDEX by_day",
            "PROJECTION by_note",
            "TTL day + toIntervalYear(50)",
            "merge_max_block_size = 4096");

    pg.execute("ALTER TABLE t RENAME TO u");
    awaitEqual("u");
    pg.execute("INSERT INTO u VALUES (3, '2020-01-03', 'after the rename')");
    awaitSame(
        "SELECT note FROM u WHERE id = 3",
        "SELECT DISTINCT note FROM ids WHERE note LIKE 'after%'");
  }

  @Test
  void aTableWithoutVersionsLosesItsStaleRowsToACopy() {
    assumeTrue(POSTGRES >= 11);
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10)",
        "CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20)",
        "INSERT INTO t VALUES (1, 'a'), (11, 'b')");
    ch.execute(
        "CREATE TABLE t (id Int32, v String) ENGINE = ReplacingMergeTree ORDER BY id",
        "INSERT INTO t VALUES (99, 'theirs')");
    pipeline.start();
    awaitSame("TABLE t UNION ALL SELECT 99, 'theirs'", "SELECT * FROM t FINAL");

    pg.execute("DROP TABLE low");
    awaitSame("TABLE t UNION ALL SELECT 99, 'theirs'", "SELECT * FROM t FINAL");
    pg.execute("TRUNCATE t");
    awaitSame("SELECT 99 AS id", "SELECT id FROM t FINAL");
  }
}
