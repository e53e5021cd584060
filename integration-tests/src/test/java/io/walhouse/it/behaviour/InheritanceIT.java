package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.WalhouseProcess;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** A view shows what a query of the parent shows, or the table is refused. */
class InheritanceIT extends BehaviourTestBase {
  private static final List<String> PARENTS = List.of("keyed", "payment");

  @Test
  void aParentHasTheRowsOfItsDescendants() {
    onEach(
        PARENTS,
        "CREATE TABLE @ (id int PRIMARY KEY, v text, big text)",
        "CREATE TABLE @_a (own int) INHERITS (@)",
        "CREATE TABLE @_b (big text, extra text, v text, id int NOT NULL); ALTER TABLE @_b INHERIT @",
        "CREATE TABLE @_ab () INHERITS (@_a, @_b)");
    onEach(List.of("keyed_a", "keyed_b", "keyed_ab"), "ALTER TABLE @ ADD PRIMARY KEY (id)");
    List.of("", "_a", "_b", "_ab").forEach(this::fill);
    settings.mapper =
        mapper(
            "{'source_table': 'keyed'}",
            "{'source_table': 'keyed_a'}",
            "{'source_table': 'payment'}");
    pipeline.launch();
    String failure = pipeline.awaitFailure();
    assertThat(failure).contains("public.payment", "INHERITS");
    Pattern.compile("ALTER TABLE [^;]*;")
        .matcher(failure)
        .results()
        .map(MatchResult::group)
        .forEach(pg::execute);
    pipeline.start();
    awaitFamilies();

    onEach(
        PARENTS,
        "UPDATE @ SET v = v || '!' WHERE id < 4",
        "UPDATE @_a SET id = id + 100 WHERE id = 5",
        "DELETE FROM ONLY @_b WHERE id = 6",
        "ALTER TABLE @ ADD n int; UPDATE @ SET n = id WHERE id > 7");
    awaitFamilies();
    awaitBackfills("payment");
    onEach(PARENTS, "UPDATE @_a SET own = id");
    onEach(PARENTS, "UPDATE @ SET v = 'seen' WHERE id = 1");
    awaitFamilies();
    onEach(PARENTS, "ALTER TABLE @ ADD own int");
    awaitFamilies();

    pg.execute(
        "CREATE TABLE keyed_late () INHERITS (keyed); ALTER TABLE keyed_late ADD PRIMARY KEY (id)",
        "CREATE TABLE payment_late () INHERITS (payment)",
        "ALTER TABLE payment_late REPLICA IDENTITY FULL");
    fill("_late");
    awaitFamilies();
    onEach(PARENTS, "UPDATE @_late SET v = 'late'", "TRUNCATE ONLY @");
    awaitFamilies();

    pipeline.stop();
    onEach(
        PARENTS,
        "UPDATE @ SET v = 'backlog' WHERE id = 2",
        "ALTER TABLE @ RENAME v TO w; ALTER TABLE @ RENAME w TO v",
        "ALTER TABLE @_late NO INHERIT @; UPDATE @_late SET v = 'left'",
        "TRUNCATE @_ab");
    pipeline.start();
    awaitFamilies();
    awaitBackfills("payment");
    assertThat(pipeline.succeed("verify")).contains("keyed", "payment");
  }

  /** Every member gets the same keys. */
  private void fill(String suffix) {
    onEach(
        PARENTS,
        "INSERT INTO @%s (id, v, big) SELECT g, 'in%1$s', %s FROM generate_series(1, 9) g"
            .formatted(suffix, LARGE));
  }

  private void awaitFamilies() {
    awaitEqual("keyed", "keyed_a", "payment");
  }

  @Test
  void rowsThatTheWalLacksAreRefused() {
    pg.execute(
        "CREATE FOREIGN DATA WRAPPER elsewhere; CREATE SERVER far FOREIGN DATA WRAPPER elsewhere",
        "CREATE TABLE sharded (id int) PARTITION BY LIST (id)",
        "CREATE TABLE near PARTITION OF sharded FOR VALUES IN (1); ALTER TABLE near REPLICA IDENTITY FULL",
        "CREATE FOREIGN TABLE remote PARTITION OF sharded FOR VALUES IN (2) SERVER far",
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE FOREIGN TABLE child () INHERITS (parent) SERVER far",
        // As TimescaleDB lays them out: one with a chunk, and one that is still empty.
        "CREATE SCHEMA _timescaledb_internal; CREATE SCHEMA _timescaledb_catalog",
        "CREATE TABLE _timescaledb_catalog.hypertable (schema_name name, table_name name)",
        "CREATE TABLE metrics (id int PRIMARY KEY); CREATE TABLE empty (id int PRIMARY KEY)",
        "CREATE TABLE _timescaledb_internal._hyper_1_1_chunk (PRIMARY KEY (id)) INHERITS (metrics)",
        "INSERT INTO _timescaledb_catalog.hypertable VALUES ('public', 'empty')",
        "CREATE TABLE plain (id int PRIMARY KEY); INSERT INTO plain VALUES (1)");
    String[] causes = {
      "foreign table public.remote",
      "foreign table public.child",
      "public.metrics is a TimescaleDB",
      "public.empty is a TimescaleDB"
    };
    pg.execute("CREATE PUBLICATION " + pg.name() + " FOR ALL TABLES");
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains(causes).contains("table.exclude.list");
    try (WalhouseProcess check = pipeline.command("check")) {
      assertThat(check.awaitExit()).isOne();
      assertThat(check.output()).contains(causes);
    }

    settings.source.put("table.exclude.list", "public\\.(sharded|parent|metrics|empty)");
    startAndAwait("plain");
    assertThat(ch.query("SHOW TABLES LIKE '%timescale%'")).isEmpty();
  }
}
