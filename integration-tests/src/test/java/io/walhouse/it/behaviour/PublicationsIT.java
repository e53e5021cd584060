package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.testkit.Waits;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What is replicated and what is held back, the same in stream and backfill. */
class PublicationsIT extends BehaviourTestBase {
  @Test
  void aTableWithoutAnIdentityIsNeverPublished() {
    List<String> unfit = List.of("bare", "deferred", "nothing");
    pg.execute(
        "CREATE TABLE fine (id int PRIMARY KEY); INSERT INTO fine VALUES (1)",
        "CREATE TABLE bare (id int)",
        "CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE)",
        "CREATE TABLE nothing (id int PRIMARY KEY); ALTER TABLE nothing REPLICA IDENTITY NOTHING");
    onEach(unfit, "INSERT INTO @ VALUES (1)");
    settings.mapper = mapper("{'source_table': 'bare'}");
    pipeline.launch();
    String fix = "ALTER TABLE \"public\".\"bare\" REPLICA IDENTITY FULL;";
    assertThat(pipeline.awaitFailure()).contains(fix);

    settings.mapper = null;
    startAndAwait("fine");
    onEach(unfit, "UPDATE @ SET id = 2");
    assertThat(published()).containsExactly("fine");

    pg.execute(fix, "ALTER TABLE fine DROP CONSTRAINT fine_pkey");
    awaitEqual("bare");
    Waits.await("a table that lost its key to be withdrawn")
        .until(() -> published().equals(List.of("bare")));
    pg.execute("UPDATE fine SET id = 2", "ALTER TABLE fine ADD PRIMARY KEY (id)");
    awaitEqual("fine");
  }

  private List<String> published() {
    return pg.query("SELECT tablename FROM pg_publication_tables").stream()
        .map(row -> row.get(0))
        .toList();
  }

  @Test
  void rowLevelSecurityIsAnErrorAndNoPartialCopy() {
    String role = pg.name();
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 10)",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id < 3)",
        "CREATE ROLE %1$s LOGIN REPLICATION PASSWORD 'secret'; GRANT SELECT ON t TO %1$s"
            .formatted(role),
        "CREATE PUBLICATION " + pg.name() + " FOR TABLE t");
    settings.source.putAll(Map.of("database.user", role, "database.password", "secret"));
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains("public.t", "row-level security", "BYPASSRLS");

    pg.execute("ALTER ROLE " + role + " BYPASSRLS");
    startAndAwait("t");
  }

  @Test
  void aPublicationForAllTablesIsFollowedAndLeftAlone() {
    pg.execute(
        "CREATE TABLE parent (id int PRIMARY KEY, v text); INSERT INTO parent VALUES (1, 'a')",
        "CREATE TABLE child (PRIMARY KEY (id)) INHERITS (parent); INSERT INTO child VALUES (1, 'b')",
        "CREATE TABLE inserts_only (n int); INSERT INTO inserts_only VALUES (1), (1)",
        "CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY); CREATE TABLE unfinished ()",
        "CREATE TABLE loaded (id int PRIMARY KEY, v text); INSERT INTO loaded VALUES (1, 'a')",
        "CREATE PUBLICATION " + pg.name() + " FOR ALL TABLES");
    startAndAwait("child", "inserts_only", "loaded");
    pg.execute(
        "UPDATE parent SET v = v || '!'; INSERT INTO inserts_only VALUES (1)",
        "ALTER TABLE unfinished ADD id int PRIMARY KEY; INSERT INTO unfinished VALUES (1)");
    awaitEqual("child", "inserts_only", "unfinished");
    awaitEqual("parent");

    awaitBackfills("unfinished");
    pipeline.stop();
    pg.execute(
        "ALTER TABLE loaded SET UNLOGGED",
        "INSERT INTO loaded VALUES (2, 'unseen')",
        "ALTER TABLE loaded SET LOGGED");
    startAndAwait("loaded");
    assertThat(ch.query("SHOW TABLES LIKE 'scratch%'")).isEmpty();
  }

  @Test
  void rowFiltersAndColumnListsHold() {
    assumeTrue(POSTGRES >= 15);
    List<String> tables = List.of("t", "p", "listed.s");
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, secret text, big text)",
        "CREATE TABLE p (LIKE t INCLUDING ALL) PARTITION BY HASH (id)",
        "CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
        "CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
        "CREATE SCHEMA listed; CREATE TABLE listed.s (LIKE t INCLUDING ALL)",
        "CREATE PUBLICATION "
            + pg.name()
            + " FOR TABLE t (id, big) WHERE (id > 0), p0 WHERE (id > 0), p1");
    String insert =
        "INSERT INTO @ SELECT g, 'secret', "
            + LARGE
            + " FROM generate_series(-30, 30) g WHERE g %% 2 %s 0";
    onEach(tables, insert.formatted("="));
    pipeline.start();
    String partitions = "SELECT * FROM p0 WHERE id > 0 UNION ALL SELECT * FROM p1";
    awaitSame("SELECT id, big FROM t WHERE id > 0", "SELECT * FROM t_current");
    awaitSame(partitions, "SELECT * FROM p_current");

    onEach(
        tables,
        insert.formatted("<>"),
        "UPDATE @ SET id = -100 * id WHERE id % 3 = 0",
        "DELETE FROM @ WHERE id % 5 = 0");
    awaitSame("SELECT id, big FROM t WHERE id > 0", "SELECT * FROM t_current");
    awaitSame(partitions, "SELECT * FROM p_current");
    assertThat(columns("t")).noneMatch(column -> column.startsWith("secret"));

    pg.execute(
        "ALTER PUBLICATION "
            + pg.name()
            + " SET TABLE t WHERE (id < 9), listed.s WHERE (id = 1), TABLES IN SCHEMA listed");
    awaitSame("SELECT * FROM t WHERE id < 9", "SELECT * FROM t_current");
    awaitSame("SELECT * FROM listed.s", "SELECT * FROM listed_s_current");
  }

  @Test
  void debeziumsFiltersAndMasksHold() {
    onEach(
        List.of("t", "skipped"),
        "CREATE TABLE @ (email text PRIMARY KEY, n int, secret text, card text, note text)");
    String insert = "INSERT INTO t VALUES ('%s', 0, 'secret', '4242', " + LARGE + ")";
    pg.execute(insert.formatted("a"), insert.formatted("b"));
    settings.source.putAll(
        Map.of(
            "table.exclude.list", "public\\.skipped",
            "column.exclude.list", "public\\.t\\.secret",
            "column.mask.with.3.chars", "public\\.t\\.card",
            "column.truncate.to.5.chars", "public\\.t\\.note",
            "column.mask.hash.v2.MD5.with.salt.pepper", "public\\.t\\.email"));
    String masked =
        "SELECT md5('pepper' || email) AS email, n, '***'::text AS card, left(note, 5) AS note FROM t";
    pipeline.start();
    awaitSame(masked, "SELECT * FROM t_current");

    pg.execute(
        insert.formatted("c"),
        "UPDATE t SET n = 1",
        "UPDATE t SET email = 'd' WHERE email = 'a'",
        "DELETE FROM t WHERE email = 'b'");
    awaitSame(masked, "SELECT * FROM t_current");
    assertThat(published()).containsExactly("t");

    pg.execute("ALTER TABLE t RENAME secret TO exposed; UPDATE t SET n = 2");
    assertThat(pipeline.awaitHold("renamed to exposed")).contains("secret");
    assertThat(columns("t")).noneMatch(column -> column.matches("(secret|exposed).*"));
  }

  @Test
  void noDataSkipsOnlyTheRowsFromBeforeTheFirstStart() {
    List<String> tables = List.of("t", "replaced");
    onEach(
        tables,
        "CREATE TABLE @ (id int PRIMARY KEY, n int, big text)",
        "INSERT INTO @ SELECT g, 0, " + LARGE + " FROM generate_series(1, 5) g");
    settings.source.put("snapshot.mode", "no_data");
    settings.mapper = mapper("{'source_table': 't'}", "{'source_table': 'replaced'}");
    pipeline.start();
    onEach(tables, "INSERT INTO @ VALUES (6, 1)", "UPDATE @ SET n = 1 WHERE id = 2");
    tables.forEach(
        table ->
            awaitSame(
                "SELECT * FROM " + table + " WHERE n = 1", "SELECT * FROM " + table + "_current"));

    pg.execute(
        "DROP TABLE replaced; CREATE TABLE replaced (LIKE t INCLUDING ALL); INSERT INTO replaced VALUES (9, 9)");
    awaitEqual("replaced");
    assertThat(awaitBackfills("replaced")).containsExactly("replaced");
  }
}
