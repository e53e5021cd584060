package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(HostKind.BOTH)
class TruncateIT extends BehaviourTestBase {
  @Test
  void removesOnlyTheEarlierRowsOfItsSource() {
    List<String> tables = List.of("keyed", "keyless", "eu", "us");
    onEach(
        tables,
        "CREATE TABLE @ (id int PRIMARY KEY, v text)",
        "INSERT INTO @ SELECT g, '@' FROM generate_series(1, 9) g");
    pg.execute("ALTER TABLE keyless DROP CONSTRAINT keyless_pkey, REPLICA IDENTITY FULL");
    settings.mapper =
        mapper(
            "{'source_table': 'keyed'}",
            "{'source_table': 'keyless'}",
            "{'source_table': 'eu', 'dest_table': 'orders'}",
            "{'source_table': 'us', 'dest_table': 'orders'}");
    String both = "SELECT * FROM eu UNION ALL SELECT * FROM us";
    startAndAwait("keyed", "keyless");
    awaitSame(both, "SELECT * FROM orders_current");

    onEach(
        tables.subList(0, 3),
        "INSERT INTO @ VALUES (20, 'before'); TRUNCATE @; INSERT INTO @ VALUES (1, 'after'), (21, 'after')");
    awaitEqual("keyed", "keyless");
    awaitSame(both, "SELECT * FROM orders_current");
  }

  @Test
  void isNotUndoneByABackfillThatIsUnderWay() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t SELECT generate_series(1, 100000)");
    settings.source.put("snapshot.max.rows.per.second", "100");
    pipeline.start();
    awaitSame("SELECT true AS begun", "SELECT count() > 0 AS begun FROM t_current");

    pg.execute("TRUNCATE t; INSERT INTO t VALUES (7), (99999)");
    awaitEqual("t");
    awaitBackfills("t");
    awaitEqual("t");
  }

  @Test
  void isHarmlessWhenReplayed() {
    assumeTrue(POSTGRES >= 11);
    List<String> tables = List.of("keyed", "keyless", "gate");
    onEach(tables, "CREATE TABLE @ (id int PRIMARY KEY)", "INSERT INTO @ VALUES (1)");
    pg.execute("ALTER TABLE keyless DROP CONSTRAINT keyless_pkey, REPLICA IDENTITY FULL");
    startAndAwait("keyed", "keyless", "gate");

    // No offset passes the transaction while one of its tables takes no rows.
    ch.execute("ALTER TABLE gate MODIFY SETTING max_parts_in_total = 0");
    pg.execute(
        """
        INSERT INTO gate VALUES (2); INSERT INTO keyed VALUES (2); INSERT INTO keyless VALUES (2);
        TRUNCATE keyed, keyless; INSERT INTO keyed VALUES (1), (3); INSERT INTO keyless VALUES (1), (3)""");
    awaitEqual("keyed", "keyless");
    assertThat(ch.number("SELECT count() FROM gate_current")).isOne();
    pipeline.crash();

    ch.execute("ALTER TABLE gate RESET SETTING max_parts_in_total");
    onEach(tables, "INSERT INTO @ VALUES (4)");
    startAndAwait("gate", "keyed", "keyless");
  }
}
