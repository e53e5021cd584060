package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Waits;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

@Order(3)
class SchemaChangesIT extends BehaviourTestBase {
  /** Inserts, updates and deletes a few rows of a table, whatever its columns are by now. */
  private static final String CHURN =
      """
      CREATE SEQUENCE ids START 100;
      CREATE FUNCTION churn(t regclass) RETURNS void LANGUAGE plpgsql AS $$
      DECLARE names text[];
      BEGIN
        EXECUTE format('LOCK %s IN ROW EXCLUSIVE MODE', t);
        names := ARRAY(SELECT quote_ident(attname) FROM pg_attribute a
                       WHERE attrelid = t AND attnum > 0 AND NOT attisdropped
                         AND coalesce(to_jsonb(a) ->> 'attgenerated', '') = '' ORDER BY attnum);
        EXECUTE format('INSERT INTO %1$s (%2$s, %3$s) SELECT %4$L, %3$s FROM %1$s ORDER BY random() LIMIT 1',
                       t, names[1], array_to_string(names[2:], ','), nextval('ids'));
        EXECUTE format('UPDATE %1$s SET n = n + 1 WHERE ctid = (SELECT ctid FROM %1$s ORDER BY random() LIMIT 1)', t);
        EXECUTE format('DELETE FROM %1$s WHERE ctid = (SELECT ctid FROM %1$s ORDER BY random() LIMIT 1)', t);
      EXCEPTION WHEN undefined_table OR syntax_error THEN -- It has just been renamed or dropped.
      END $$
      """;

  private final List<SchemaChange> changes = SchemaChange.all(POSTGRES);

  private void createAndCopy() {
    pg.execute(CHURN);
    onEach(
        changes.stream().map(SchemaChange::table).toList(),
        "CREATE TABLE @ (id int PRIMARY KEY, n int, a varchar(20), b numeric(9,2) NOT NULL, at timestamp(0), big text)",
        "INSERT INTO @ SELECT g, g, 'a' || g, g / 3.0, now(), "
            + LARGE
            + " FROM generate_series(1, 30) g");
    pg.execute(
        changes.stream()
            .map(change -> change.setup().replace("@", change.table()))
            .toArray(String[]::new));
    pipeline.start();
    awaitEqual(tables());
    awaitBackfills("add_column");
  }

  private List<String> tables() {
    return pg.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").stream()
        .map(row -> row.get(0))
        .toList();
  }

  private void churn() {
    pg.execute(
        tables().stream()
            .map(table -> "SELECT churn(oid) FROM pg_class WHERE relname = '" + table + "'")
            .toArray(String[]::new));
  }

  /** Takes the steps in rounds, with writes to every table around each round. */
  private void alter() {
    int rounds = changes.stream().mapToInt(change -> change.steps().size()).max().orElseThrow();
    for (int round = 0; round < rounds; round++) {
      churn();
      int step = round;
      pg.execute(
          changes.stream()
              .filter(change -> step < change.steps().size())
              .map(change -> change.steps().get(step).replace("@", change.table()))
              .toArray(String[]::new));
    }
    churn();
  }

  private void assertFollowed() {
    awaitEqual(tables());
    List<String> copied = awaitBackfills("new_table_2");
    assertThat(changes)
        .filteredOn(SchemaChange::metadata)
        .extracting(SchemaChange::table)
        .as("tables that were copied again for a change of metadata")
        .filteredOn(table -> Collections.frequency(copied, table) != 1)
        .isEmpty();
    churn();
    awaitEqual(tables());
    assertThat(columns("wider_current")).contains("id Int64", "b Decimal(20, 5)");
    assertThat(columns("drop_column")).noneMatch(column -> column.startsWith("a "));
  }

  @Test
  void withWritesInFlight() {
    createAndCopy();
    AtomicBoolean done = new AtomicBoolean();
    var writer =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                churn();
              }
            },
            work -> new Thread(work).start());
    try {
      alter();
    } finally {
      done.set(true);
      writer.join();
    }
    assertFollowed();
  }

  @Test
  void withABacklogFromBefore() {
    createAndCopy();
    pipeline.stop();
    alter();
    pipeline.start();
    assertFollowed();
  }

  @Test
  void mappedTablesKeepTheirEntriesAndDroppedOnesTheirRows() {
    List<String> tables =
        List.of("pinned", "free", "narrow", "eu", "us", "dropped", "dropped_later");
    onEach(
        tables,
        "CREATE TABLE @ (id int PRIMARY KEY, a text, b text)",
        "INSERT INTO @ VALUES (1, 'a', 'b'), (2, 'a', 'b')");
    pg.execute(
        "CREATE TYPE mood AS ENUM ('glad'); ALTER TABLE dropped_later ADD m mood[] DEFAULT '{glad}'");
    settings.mapper =
        mapper(
            "{'source_table': 'pinned', 'dest_table': 'kept', 'remap': {'k': '{id}', 'v': '{a}'}}",
            "{'source_table': 'free', 'exclude': ['b']}",
            "{'source_table': 'narrow', 'remap': {'id': '{id}'}}",
            "{'source_table': 'eu', 'dest_table': 'shared'}",
            "{'source_table': 'us', 'dest_table': 'shared'}",
            "{'source_table': 'dropped', 'remap': {'id': '{id}', 'a': '{a}'}}",
            "{'source_table': 'dropped_later'}");
    startAndAwait("dropped_later");
    awaitBackfills("pinned");

    pg.execute(
        "ALTER TABLE pinned RENAME TO pinned_2; INSERT INTO pinned_2 VALUES (3, 'c')",
        "ALTER TABLE narrow ADD unread int DEFAULT 1",
        "ALTER TABLE eu DROP a",
        "INSERT INTO dropped VALUES (3, 'last'); DROP TABLE dropped",
        "ALTER TABLE free RENAME TO free_2; INSERT INTO free_2 VALUES (3, 'c')");
    awaitSame("SELECT id, a FROM free_2", "SELECT * FROM free_2_current");
    awaitSame("SELECT id, NULL AS a, b FROM eu UNION ALL TABLE us", "SELECT * FROM shared_current");
    awaitSame(
        "SELECT * FROM (VALUES (1, 'a'), (2, 'a'), (3, 'last')) t(id, a)",
        "SELECT * FROM dropped_current");
    List<String> copied = awaitBackfills("free_2");
    assertThat(copied).containsOnlyOnce("pinned").doesNotContain("pinned_2");
    // Postgres 10 rewrites a table for a default, which looks like a TRUNCATE.
    assertThat(copied).filteredOn("narrow"::equals).hasSize(POSTGRES >= 11 ? 1 : 2);
    Waits.await("a notice")
        .until(() -> pipeline.log().contains("public.dropped is no longer replicated"));

    pipeline.stop();
    pg.execute(
        "UPDATE pinned_2 SET a = 'd'; ALTER TABLE pinned_2 RENAME TO pinned_3; DELETE FROM pinned_3 WHERE id = 1",
        "ALTER TABLE eu ADD a text; ALTER TABLE us RENAME b TO c",
        "INSERT INTO dropped_later VALUES (3, 'last'); DELETE FROM dropped_later WHERE id = 1",
        "CREATE TABLE expected AS SELECT id, a, b, m::text[] FROM dropped_later; DROP TABLE dropped_later; DROP TYPE mood");
    pipeline.start();
    awaitSame("SELECT id AS k, a AS v FROM pinned_3", "SELECT * FROM kept_current");
    awaitSame(
        "SELECT id, a, b, NULL AS c FROM eu UNION ALL SELECT id, a, NULL, c FROM us",
        "SELECT * FROM shared_current");
    awaitSame("TABLE expected", "SELECT * FROM dropped_later_current");
  }
}
