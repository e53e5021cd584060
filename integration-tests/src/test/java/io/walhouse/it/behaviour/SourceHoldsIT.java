package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.SharedServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Under steady writes to other tables, one trouble in Postgres after another holds one table, and
 * no other. Each troubled table also has a history table, and a trigger keeps what that must hold.
 */
class SourceHoldsIT extends BehaviourTestBase {
  private static final List<String> TROUBLED =
      List.of("denied", "guarded", "locked", "garbled", "parted");
  private static final Pattern STATEMENTS = Pattern.compile("(?:[Rr]un|with): (.*;)");

  @Test
  void eachTroubleHoldsItsTableAloneAndItsFixLeavesItExact() throws SQLException {
    use(
        SharedServers.POSTGRES.createDatabase(
            "ENCODING 'WIN1252' LC_COLLATE 'C' LC_CTYPE 'C' TEMPLATE template0"),
        SharedServers.CLICKHOUSE.createDatabase());
    create();
    pipeline.start();
    try (var others = new SteadyTables(this);
        var locker = pg.connect()) {
      pg.execute(
          "REVOKE SELECT ON denied FROM " + role() + "; UPDATE denied SET n = 1",
          "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; UPDATE guarded SET n = 1",
          "INSERT INTO garbled VALUES (2, 1, E'gr\\x81n')",
          "CREATE TABLE parted2 PARTITION OF parted FOR VALUES IN (2); ALTER TABLE parted2 OWNER TO "
              + role(),
          "INSERT INTO parted VALUES (2, 0, 'new'); UPDATE parted SET n = 1 WHERE id = 1");
      String pid = writeAndLock(locker);
      List<String> holds =
          Stream.of(
                  "no permission to read table public.denied",
                  "public.guarded has row-level security",
                  "public.parted2 has no usable replica identity",
                  "Process " + pid + " holds an exclusive lock on public.locked")
              .map(pipeline::awaitHold)
              .toList();
      assertThat(pipeline.awaitHold("A row of public.garbled"))
          .contains("(id=2)", "Correct or delete the row");
      others.awaitProgress();
      assertThat(ch.query("SELECT id FROM garbled_current")).containsExactly(List.of("1"));

      // Between two readings of the catalog, a column passes through the name of a dropped one.
      others.crashAndRestart(
          "ALTER TABLE renamed DROP n",
          "ALTER TABLE renamed RENAME big TO n",
          "INSERT INTO renamed VALUES (2, 'b')",
          "ALTER TABLE renamed RENAME n TO c");

      pg.execute("UPDATE denied SET n = 2");
      others.awaitProgress();
      assertThat(pipeline.held().findValuesAsText("table"))
          .containsExactlyInAnyOrderElementsOf(
              TROUBLED.stream().map(table -> "public." + table).toList());

      holds.forEach(
          hold ->
              pg.execute(STATEMENTS.matcher(hold).results().findFirst().orElseThrow().group(1)));
      pg.execute("UPDATE garbled SET big = 'grün €' WHERE id = 2");
      pipeline.awaitNoHold();
    }

    awaitEqual("widened", "renamed");
    awaitEqual(SteadyTables.NAMES);
    awaitEqual(TROUBLED);
    for (String table : TROUBLED) {
      awaitSame(
          "SELECT id, n, big FROM test.audit WHERE name = '%s'".formatted(table),
          "SELECT id, n, big FROM %s_log WHERE _op != 'r' AND position(big, '\uFFFD') = 0"
              .formatted(table));
    }
    assertThat(ch.query("SELECT big FROM garbled_log WHERE id = 2 AND _op = 'c'"))
        .containsExactly(List.of("gr\uFFFDn"));
    if (POSTGRES >= 12) {
      awaitSame("SELECT n, twice FROM locked", "SELECT n, twice FROM locked_log WHERE _op != 'r'");
    }
  }

  /** Only the standalone has a heap of 256 MB, and Kafka takes no such records. */
  @Test
  void largeRowsAreCopiedAndOneBeyondTheHeapHoldsItsTable() {
    assumeTrue(host == HostKind.STANDALONE);
    use(
        SharedServers.POSTGRES.createDatabase(
            "ENCODING 'SQL_ASCII' LC_COLLATE 'C' LC_CTYPE 'C' TEMPLATE template0"),
        SharedServers.CLICKHOUSE.createDatabase());
    SteadyTables.create(this);
    onEach(
        List.of("large", "huge", "garbled"),
        "CREATE TABLE @ (id int PRIMARY KEY, n int, big text)");
    pg.execute("INSERT INTO large SELECT g, 0, repeat('x', 60000000) FROM generate_series(1, 6) g");
    pipeline.start();
    awaitSame(
        "SELECT count(*) AS n, 360000000 AS size FROM large",
        "SELECT count() AS n, sum(length(big)) AS size FROM large_current");
    try (var others = new SteadyTables(this)) {
      pg.execute(
          "INSERT INTO huge VALUES (1, 0, repeat('x', 270000000)), (2, 0, 'small')",
          "INSERT INTO garbled VALUES (3, 0, E'gr\\x81n')");
      assertThat(pipeline.awaitHold("public.huge")).contains("257 MB", "(id=1)", "-Xmx");
      assertThat(pipeline.awaitHold("public.garbled")).contains("(id=3)");
      others.awaitProgress();
      pg.execute("UPDATE huge SET big = 'less' WHERE id = 1", "UPDATE garbled SET big = 'grün'");
      pipeline.awaitNoHold();
    }
    awaitEqual("huge", "garbled");
  }

  private String role() {
    return pg.name();
  }

  private void create() {
    pg.execute(
        "CREATE ROLE %s LOGIN REPLICATION PASSWORD 'pw'; GRANT CREATE ON DATABASE %1$s TO %1$s"
            .formatted(role()),
        "CREATE SCHEMA test; CREATE TABLE test.audit (name text, id int, n int, big text)",
        "CREATE FUNCTION test.audit() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN INSERT INTO test.audit SELECT TG_ARGV[0], NEW.id, NEW.n, NEW.big WHERE NEW.big !~ E'\\x81'; RETURN NULL; END$$",
        "CREATE TABLE parted (id int NOT NULL, n int, big text) PARTITION BY LIST (id)",
        "CREATE TABLE parted1 PARTITION OF parted (PRIMARY KEY (id)) FOR VALUES IN (1)");
    onEach(
        List.of("widened", "renamed", "denied", "guarded", "locked", "garbled"),
        "CREATE TABLE @ (id int PRIMARY KEY, n int, big text)");
    if (POSTGRES >= 12) {
      pg.execute("ALTER TABLE locked ADD twice int GENERATED ALWAYS AS (2 * n) STORED");
    }
    pg.execute("INSERT INTO widened VALUES (1, 0, 'ü')");
    List<String> entries = new ArrayList<>(List.of("{'source_table': '*'}"));
    for (String table : TROUBLED) {
      pg.execute(
          "INSERT INTO %s VALUES (1, 0, %s)".formatted(table, LARGE),
          "CREATE TRIGGER audit AFTER INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE PROCEDURE test.audit('%s')"
              .formatted(table.equals("parted") ? "parted1" : table, table));
      entries.add(
          "{'source_table': '%s'}, {'source_table': '%1$s', 'dest_table': '%1$s_log', 'mode': 'append'}"
              .formatted(table));
    }
    onEach(
        List.of(
            "widened", "renamed", "denied", "guarded", "locked", "garbled", "parted", "parted1"),
        "ALTER TABLE @ OWNER TO " + role());
    pg.execute("ALTER TABLE guarded FORCE ROW LEVEL SECURITY");
    SteadyTables.create(this);
    onEach(SteadyTables.NAMES, "ALTER TABLE @ OWNER TO " + role());
    settings.source.putAll(Map.of("database.user", role(), "database.password", "pw"));
    settings.mapper = mapper(entries.toArray(String[]::new));
  }

  /**
   * The lock comes before the row can be read again. DDL then makes the source read the catalog.
   */
  private String writeAndLock(Connection locker) throws SQLException {
    try (Statement statement = locker.createStatement()) {
      statement.execute("BEGIN; UPDATE locked SET n = 1; LOCK locked; COMMIT; BEGIN; LOCK locked");
    }
    pg.execute("ALTER TABLE widened ADD later int");
    return pg.value(
        "SELECT pid FROM pg_locks WHERE relation = 'locked'::regclass AND mode = 'AccessExclusiveLock'");
  }
}
