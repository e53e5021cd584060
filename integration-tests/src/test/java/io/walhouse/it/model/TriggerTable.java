package io.walhouse.it.model;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;

/**
 * A table whose changes lead the product to every {@link CrashPoint}, without relying on chance.
 */
final class TriggerTable {
  static final String NAME = "triggers";

  enum Action {
    /** One transaction that updates each row twice. Some rows have a large value to read again. */
    WRITES,
    /** A new column that rewrites the rows, so the destination is altered and backfilled. */
    SCHEMA_CHANGE
  }

  private final PostgresDatabase postgres;
  private final Comparison comparison;
  private int columns;

  TriggerTable(PostgresDatabase postgres, ClickHouseDatabase clickHouse) {
    this.postgres = postgres;
    comparison = Comparison.ofTable(postgres, clickHouse, NAME);
    postgres.execute(
        """
        CREATE TABLE triggers (id int PRIMARY KEY, n int, body text);
        ALTER TABLE triggers ALTER body SET STORAGE EXTERNAL;
        INSERT INTO triggers
        SELECT g, 0, repeat('x', CASE WHEN g <= 3 THEN 3000 ELSE 1 END) FROM generate_series(1, 25) g
        """);
  }

  /** Does nothing while an earlier action is on its way: each DDL would restart the backfill. */
  void fireIfReplicated(Action action) {
    if (isReplicated()) {
      fire(action);
    }
  }

  void fire(Action action) {
    String sql =
        switch (action) {
          case WRITES -> "UPDATE triggers SET n = n + 1; UPDATE triggers SET n = n + 1";
          case SCHEMA_CHANGE ->
              "ALTER TABLE triggers DROP IF EXISTS c%d, ADD c%d int DEFAULT (random() * 1000)::int"
                  .formatted(columns, ++columns);
        };
    // The product may have been suspended at the crash point while it reads this table.
    postgres.execute(
        "SET lock_timeout = '1s'",
        "DO $$ BEGIN " + sql + "; EXCEPTION WHEN lock_not_available THEN END $$");
  }

  private boolean isReplicated() {
    try {
      return comparison.differences().isEmpty();
    } catch (IllegalStateException viewIsMissing) {
      return false;
    }
  }
}
