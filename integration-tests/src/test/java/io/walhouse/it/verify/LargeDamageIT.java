package io.walhouse.it.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class LargeDamageIT {
  /** Too many keys for memory, in an order that the servers do not share. */
  @Test
  void countsExactlyThroughFilesCopiesAWreckedTableWholeAndCannotTellWhenStopped() {
    try (PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
        ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();
        PipelineUnderTest pipeline = new StandalonePipeline(new PipelineSettings(pg, ch))) {
      pg.execute(
          "CREATE TABLE tokens (id uuid PRIMARY KEY, n int)",
          "INSERT INTO tokens SELECT md5(g::text)::uuid, g FROM generate_series(1, 180000) g",
          "CREATE TABLE wreck (id int PRIMARY KEY)",
          "INSERT INTO wreck SELECT generate_series(1, 51000)");
      pipeline.start();
      VerifyResult.awaitCopies(pipeline);
      ch.execute(
          "DELETE FROM tokens WHERE n % 60 = 0",
          "DELETE FROM wreck WHERE id > 1",
          "INSERT INTO wreck (id) SELECT 100000 + number FROM numbers(9000)");

      VerifyResult repaired = VerifyResult.of(pipeline, "--repair").is(0, "repaired");

      assertThat(repaired.destination("tokens").path("missing").asInt()).isEqualTo(3000);
      assertThat(repaired.destination("wreck").path("complete").asBoolean()).isFalse();
      Comparison.ofTable(pg, ch, "tokens").assertEqual();
      Comparison.ofTable(pg, ch, "wreck").assertEqual();

      pipeline.stop();
      pg.execute("DELETE FROM wreck WHERE id = 1");
      assertThat(VerifyResult.of(pipeline, "wreck", "--timeout", "1").is(2, "unknown").output())
          .contains("may only be late");
      assertThat(VerifyResult.of(pipeline, "wrek").is(2, "unknown").output())
          .contains("Use one of: tokens, wreck.");
    }
  }
}
