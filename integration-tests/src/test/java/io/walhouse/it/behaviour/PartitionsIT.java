package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.Test;

/** A partitioned table has one destination, which follows the parent. */
class PartitionsIT extends BehaviourTestBase {
  private void create(String table, boolean keyed) {
    // Postgres 10 has keys only on partitions.
    String key = keyed && POSTGRES >= 11 ? ", PRIMARY KEY (id)" : "";
    onEach(
        List.of(table),
        "CREATE TABLE @ (id int NOT NULL, v text, big text" + key + ") PARTITION BY RANGE (id)",
        "CREATE TABLE @_low PARTITION OF @ FOR VALUES FROM (0) TO (200) PARTITION BY RANGE (id)");
    for (int n = 0; n < 5; n++) {
      attach(table, n < 2 ? table + "_low" : table, n, keyed);
    }
  }

  /** A filled table, whose columns are in another order. */
  private void attach(String table, String parent, int n, boolean keyed) {
    onEach(
        List.of(table + "_" + n),
        "CREATE TABLE @ (big text, junk int, v text, id int NOT NULL); ALTER TABLE @ DROP junk",
        "ALTER TABLE @ " + (keyed ? "ADD PRIMARY KEY (id)" : "REPLICA IDENTITY FULL"),
        "INSERT INTO @ SELECT %s, 'v' || g, %d + g FROM generate_series(1, 9) g"
            .formatted(LARGE, 100 * n),
        "ALTER TABLE %s ATTACH PARTITION @ FOR VALUES FROM (%d) TO (%d)"
            .formatted(parent, 100 * n, 100 * n + 100));
  }

  private void follow(List<String> tables) {
    startAndAwait(tables.toArray(String[]::new));
    onEach(
        tables,
        "UPDATE @ SET v = 'new' WHERE id % 2 = 0",
        "DELETE FROM @ WHERE id % 100 = 3",
        "UPDATE @ SET id = id + " + (POSTGRES >= 11 ? 150 : 50) + " WHERE id IN (1, 101)");
    awaitEqual(tables);

    tables.forEach(table -> attach(table, table, 5, !table.equals("keyless")));
    awaitEqual(tables);
    onEach(tables, "UPDATE @ SET v = 'attached' WHERE id > 505", "TRUNCATE @_1");
    awaitEqual(tables);
    onEach(tables, "ALTER TABLE @ DETACH PARTITION @_2", "UPDATE @_2 SET v = 'detached'");
    awaitEqual(tables);

    pipeline.stop();
    onEach(tables, "UPDATE @ SET v = 'backlog'", "DROP TABLE @_3", "TRUNCATE @_4");
    tables.forEach(table -> attach(table, table, 6, !table.equals("keyless")));
    onEach(
        tables,
        "DELETE FROM @ WHERE id % 100 = 5",
        "ALTER TABLE @ ATTACH PARTITION @_2 FOR VALUES FROM (200) TO (300)");
    startAndAwait(tables.toArray(String[]::new));

    onEach(tables, "TRUNCATE @; INSERT INTO @ VALUES (1, 'only')");
    awaitEqual(tables);
    assertThat(ch.query("SHOW TABLES LIKE '%\\_0'")).isEmpty();
  }

  @Test
  void inWalhousesPublication() {
    create("keyed", true);
    create("keyless", false);
    follow(List.of("keyed", "keyless"));
  }

  @Test
  void inAPublicationViaTheRoot() {
    assumeTrue(POSTGRES >= 13);
    create("keyed", true);
    pg.execute(
        "CREATE PUBLICATION " + pg.name() + " FOR TABLE keyed WITH (publish_via_partition_root)");
    follow(List.of("keyed"));
  }
}
