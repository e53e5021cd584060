package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Waits;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/**
 * While a table is copied again or changes its shape, its view shows the old state or the new one.
 */
class ReadersIT extends BehaviourTestBase {

  /** Small chunks make each copy take many inserts. */
  private void start(String... tables) {
    settings.source.put("snapshot.max.rows.per.second", "4000");
    startAndAwait(tables);
    awaitBackfills(tables[0]);
  }

  @Test
  void aTableWithoutAKeyIsNeverDoubled() {
    pg.execute(
        "CREATE TABLE bag (n int, amount int NOT NULL); ALTER TABLE bag REPLICA IDENTITY FULL",
        "INSERT INTO bag SELECT g % 100, 1 FROM generate_series(1, 30000) g");
    start("bag");

    List<Set<String>> seen =
        ContinuousQuery.during(
            ch,
            () -> {
              pipeline.succeed("backfill", "bag", "--wait");
              pg.execute("ALTER TABLE bag ALTER amount TYPE numeric USING amount * 2");
              awaitEqual("bag");
            },
            "SELECT count(), sum(amount) FROM bag_current");

    assertThat(seen.get(0)).containsExactly("30000 30000", "30000 60000");
    awaitNoHelperTables();
  }

  @Test
  void noMigrationShowsAValueThatPostgresNeverHad() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, code int NOT NULL, amount int NOT NULL, a text, b text)",
        "INSERT INTO t SELECT g, -g, 100, 'a', 'b' FROM generate_series(1, 4000) g");
    start("t");
    Consumer<String> migrate =
        ddl -> {
          pg.execute("ALTER TABLE t " + ddl);
          awaitEqual("t");
        };

    List<Set<String>> seen =
        ContinuousQuery.during(
            ch,
            () -> {
              migrate.accept("ALTER amount TYPE numeric");
              migrate.accept("ADD flag bool NOT NULL DEFAULT true");
              migrate.accept("ADD drawn int NOT NULL DEFAULT 1 + (random() * 9)::int");
              migrate.accept("RENAME a TO c");
              migrate.accept("DROP b");
              pg.execute(
                  "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (code); UPDATE t SET c = 'last' WHERE id = 1");
              awaitEqual("t");
            },
            "SELECT count(), uniqExact(id), sum(amount) FROM t_current",
            "SELECT countIf(position(formatRow('JSONEachRow', *), 'false') + position(formatRow('JSONEachRow', *), ':0') + position(formatRow('JSONEachRow', *), 'null') > 0) FROM t_current");

    assertThat(seen.get(0)).containsExactly("4000 4000 400000");
    assertThat(seen.get(1)).containsExactly("0");
    awaitNoHelperTables();
  }

  private void awaitNoHelperTables() {
    Waits.await("the helper tables to go")
        .until(
            () ->
                ch.query(
                        "SELECT name FROM system.tables WHERE database = currentDatabase() AND match(name, '_walhouse_.*[0-9a-f]{6}$')")
                    .isEmpty());
  }
}
