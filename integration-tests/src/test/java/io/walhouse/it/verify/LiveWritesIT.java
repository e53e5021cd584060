package io.walhouse.it.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** At full size: {@code -Dwalhouse.verify.rows=5000000 -Dwalhouse.verify.runs=10}. */
@Order(5)
@Tag("long")
class LiveWritesIT {
  private static final int ROWS = Integer.getInteger("walhouse.verify.rows", 320_000);
  private static final int RUNS = Integer.getInteger("walhouse.verify.runs", 2);

  private final PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
  private final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();

  @AfterEach
  void drop() {
    pg.close();
    ch.close();
  }

  @Test
  void findsAndRepairsThreeRowsAndRaisesNoOtherAlarm() {
    createOrders(ROWS);
    try (PipelineUnderTest pipeline = new StandalonePipeline(new PipelineSettings(pg, ch))) {
      pipeline.start();
      VerifyResult.awaitCopies(pipeline);
      try (BackgroundWriter writer =
          BackgroundWriter.repeating(pg, "SELECT churn()", Duration.ofMillis(4))) {
        plantFindAndRepair(pipeline);
        for (int run = 0; run < RUNS; run++) {
          VerifyResult clean = VerifyResult.of(pipeline).is(0, "equal");
          assertThat(clean.destination("orders").path("rows").asLong())
              .isGreaterThan(ROWS * 9L / 10);
        }
      }
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, "orders"));
      try (WalhouseProcess jobs = pipeline.command("backfill", "--list")) {
        jobs.awaitExit();
        assertThat(jobs.output()).as("the repair's job").contains(" 3 of 3");
      }
    }
  }

  @Test
  void worksThroughAConnectCluster() {
    createOrders(2000);
    try (PipelineUnderTest pipeline = new ConnectPipeline(new PipelineSettings(pg, ch))) {
      pipeline.start();
      VerifyResult.awaitCopies(pipeline);
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, "orders"));
      try (BackgroundWriter writer =
              BackgroundWriter.repeating(pg, "SELECT churn()", Duration.ofMillis(4));
          WalhouseProcess check = pipeline.command("check")) {
        plant();
        assertThat(VerifyResult.of(pipeline, "--repair").is(0, "repaired").differences())
            .hasSize(4);
        assertThat(check.awaitExit()).as(check::output).isZero();
      }
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, "orders"));
    }
  }

  private void plantFindAndRepair(PipelineUnderTest pipeline) {
    plant();
    assertThat(VerifyResult.of(pipeline).is(1, "different").differences())
        .containsExactlyInAnyOrder(
            "orders: differing id=50 amount",
            "orders: missing id=60",
            "orders: extra id=-70",
            "orders: differing id=9 note");
    VerifyResult.of(pipeline, "orders", "--repair").is(0, "repaired");
  }

  /** Row 9 is hot, and what is wrong with it outranks every write. */
  private void plant() {
    ch.execute(
        "INSERT INTO orders SELECT * REPLACE (amount + 0.01 AS amount) FROM orders FINAL WHERE id = 50",
        "DELETE FROM orders WHERE id = 60",
        "INSERT INTO orders SELECT * REPLACE (-70 AS id) FROM (SELECT * FROM orders FINAL WHERE id = 70)",
        "INSERT INTO orders SELECT * REPLACE ('stuck' AS note, bitShiftLeft(toUInt128(1), 127) AS _version) FROM orders FINAL WHERE id = 9");
  }

  /**
   * Rows 1 to 9 change in every transaction, row 10 comes and goes, and those above 100 at random.
   */
  private void createOrders(int rows) {
    pg.execute(
        "CREATE TABLE orders (id bigint PRIMARY KEY, amount numeric(12,2) NOT NULL, note text, ref uuid, at timestamptz)",
        "INSERT INTO orders SELECT g, g % 9973 / 100.0, 'note ' || g, md5(g::text)::uuid, now() - g * interval '1.3 s' FROM generate_series(1, "
            + rows
            + ") g",
        """
        CREATE FUNCTION churn() RETURNS void LANGUAGE plpgsql AS $$
        DECLARE a bigint := 101 + random() * %1$d; b bigint := 101 + random() * %1$d; c bigint := 101 + random() * %1$d;
        BEGIN
          UPDATE orders SET amount = amount + 1, at = clock_timestamp() WHERE id < 10 OR id BETWEEN a AND a + 4;
          DELETE FROM orders WHERE id = b;
          INSERT INTO orders VALUES (c, 1), (c + %1$d, 2) ON CONFLICT DO NOTHING;
          DELETE FROM orders WHERE id = 10;
          IF NOT FOUND THEN INSERT INTO orders VALUES (10, 0); END IF;
        END $$"""
            .formatted(rows));
  }
}
