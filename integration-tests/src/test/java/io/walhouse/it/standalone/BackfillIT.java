package io.walhouse.it.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class BackfillIT extends StandaloneFixture {

  @Test
  void resumesThroughKillsAndAPauseUnderConcurrentWrites() {
    int rows = 60_000;
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text)",
        "INSERT INTO t SELECT g, 'old' FROM generate_series(1, " + rows + ") g");
    environment.put("BACKFILL_ROWS_PER_SECOND", "3000");
    WalhouseProcess process;
    long cursor = Long.MAX_VALUE;
    try (var writer = BackgroundWriter.randomChanges(pg, rows)) {
      for (int kills = 0; kills < 3; kills++) {
        process = run();
        long before = cursor;
        assertThat(cursor(job(1))).as("the cursor after a restart").isLessThanOrEqualTo(before);
        cursor = cursor(awaitJob(1, process, job -> cursor(job) < Math.min(before, rows) - 1000));
        process.kill();
      }
      process = run();
      assertThat(http("POST", "/api/backfill/1/pause", "").status()).isEqualTo(200);
      process.kill();

      environment.remove("BACKFILL_ROWS_PER_SECOND");
      process = run();
      JsonNode paused = job(1);
      assertThat(paused.path("status").asText()).isEqualTo("paused");
      cursor = cursor(paused);
      writer.awaitRounds(100);
      pg.execute("INSERT INTO t VALUES (1000000, 'live')");
      Waits.await("a live change")
          .until(() -> ch.number("SELECT count() FROM t_current WHERE id = 1000000") == 1);
      assertThat(job(1)).isEqualTo(paused);

      ch.execute("CREATE TABLE before ENGINE = Memory AS SELECT max(_version) AS version FROM t");
      assertThat(http("POST", "/api/backfill/1/resume", "").status()).isEqualTo(200);
      awaitCompleted(1, process);
    }
    awaitEqual("t", process);
    assertThat(
            ch.number(
                "SELECT count() FROM t WHERE v = 'old' AND id BETWEEN %d AND %d AND _version > (SELECT version FROM before) AND bitAnd(_version, 0xffffffffff) = 0"
                    .formatted(cursor, rows)))
        .as("rows above the cursor that were copied again")
        .isZero();
  }

  private static long cursor(JsonNode job) {
    return job.path("last_processed_id").asLong(Long.MAX_VALUE);
  }

  @Test
  void splitsEveryKindOfKey() {
    pg.execute(
        "CREATE TABLE sparse (id bigint PRIMARY KEY, v text)",
        "INSERT INTO sparse SELECT g * g * g * 1000, 'v' FROM generate_series(-1500::bigint, 1500) g",
        "INSERT INTO sparse VALUES (9223372036854775807, 'top'), (-9223372036854775808, 'bottom')",
        "CREATE TABLE holes (id bigint PRIMARY KEY)",
        "INSERT INTO holes SELECT base + g FROM generate_series(0, 14000) g, unnest(ARRAY[-9223372036854775808, 0, 1e15]::bigint[]) base",
        "CREATE TABLE words (id text PRIMARY KEY)",
        "INSERT INTO words SELECT (ARRAY['a''', 'B\\', 'é', E'\\t'])[1 + g % 4] || md5(g::text) FROM generate_series(1, 3000) g",
        "CREATE TABLE uuids (id uuid PRIMARY KEY)",
        "INSERT INTO uuids SELECT md5(g::text)::uuid FROM generate_series(1, 3000) g",
        "CREATE TABLE pairs (at timestamptz, tag bytea, flag bool, PRIMARY KEY (flag, at, tag))",
        "INSERT INTO pairs SELECT now() + g / 700 * interval '1.5 s', int4send(g), g % 2 = 0 FROM generate_series(1, 3000) g",
        "CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY HASH (id)",
        "CREATE TABLE parts0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
        "CREATE TABLE parts1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
        "INSERT INTO parts SELECT generate_series(1, 3000)");
    environment.put("SNAPSHOT_MODE", "no_data");
    var process = run();
    assertThat(succeeds("backfill", "--list")).contains("No backfill jobs");

    succeeds(
        "backfill", "sparse", "words", "uuids", "pairs", "parts", "--batch-size", "257", "--wait");
    succeeds("backfill", "holes", "--wait");

    // A completed job's rows are durable, so there is nothing to wait for.
    for (JsonNode job : http("GET", "/api/backfill", "").json().path("jobs")) {
      String table = job.path("source_table").asText();
      Comparison.ofTable(pg, ch, table).assertEqual();
      assertThat(job.path("processed_rows").asLong())
          .as(table)
          .isEqualTo(pg.number("SELECT count(*) FROM " + table));
    }
    process.assertAlive();
  }

  @Test
  void fixesAFilledTableWithoutEmptyingIt() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text)",
        "INSERT INTO t SELECT g, 'v' FROM generate_series(1, 5000) g");
    var process = run();
    awaitCompleted(1, process);
    // Of equal versions the later row wins. A higher one could be ahead of an idle server's WAL.
    ch.execute(
        "INSERT INTO t SELECT id, 'stale', _version, 0 FROM t WHERE id = 7",
        "INSERT INTO t SELECT -1, 'stale', _version, 0 FROM t WHERE id = 8");
    assertThat(ch.number("SELECT count() FROM t_current WHERE v != 'v'")).isEqualTo(2);

    assertThat(http("POST", "/api/backfill", "{\"tables\": [\"t\"], \"batch_size\": 100}").status())
        .isEqualTo(201);
    awaitJob(
        2,
        process,
        job -> {
          assertThat(ch.number("SELECT count() FROM t_current")).isGreaterThanOrEqualTo(5000);
          return job.path("status").asText().equals("completed");
        });
    Comparison.ofTable(pg, ch, "t").assertEqual();
  }

  @Test
  void readsAChunkAgainWhenItsConnectionIsCut() throws SQLException {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t SELECT generate_series(1, 100)");
    environment.put("SNAPSHOT_MODE", "no_data");
    var process = run();
    try (var connection = pg.connect();
        var statement = connection.createStatement()) {
      statement.execute("BEGIN; LOCK TABLE t");
      http("POST", "/api/backfill", "{\"all\": true}");
      Waits.await("a blocked reader")
          .until(
              () ->
                  !pg.query(
                          "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = 't'::regclass AND NOT granted")
                      .isEmpty());
      awaitJob(1, process, job -> job.path("error_message").isTextual());
    }
    assertThat(awaitCompleted(1, process).path("error_message").isNull()).isTrue();
    Comparison.ofTable(pg, ch, "t").assertEqual();
  }
}
