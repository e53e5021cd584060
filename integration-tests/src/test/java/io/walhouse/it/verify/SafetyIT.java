package io.walhouse.it.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What verify must see although a copy cannot fix it, and what a repair must not harm. */
class SafetyIT {
  @AutoClose final PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
  @AutoClose final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();
  final PipelineSettings settings = new PipelineSettings(pg, ch);

  /** The rows are older than the pipeline, which does not copy them, and are planted instead. */
  @Test
  void seesThatTwoKeysBecameOneRow() {
    pg.execute(
        "CREATE TABLE days (day date PRIMARY KEY, v text)",
        "INSERT INTO days VALUES ('9999-12-31', 'a'), ('infinity', 'b'), ('2020-01-01', 'c')",
        "CREATE TABLE twins (id int, at timestamptz, v text, PRIMARY KEY (id, at))",
        "INSERT INTO twins VALUES  (2, 'infinity', 'same'), (2, '9999-12-31 23:59:59.999999Z', 'same')",
        "CREATE TABLE ticks (at timestamp PRIMARY KEY, v text)",
        "INSERT INTO ticks VALUES ('2020-01-01 00:00:00.0011', 'a'), ('2020-01-01 00:00:00.0012', 'b')",
        "CREATE TABLE logins (mail varchar(1) PRIMARY KEY, v text)",
        // More letters than there are hexadecimal digits.
        "INSERT INTO logins SELECT chr(g), 'same' FROM generate_series(103, 122) g");
    ch.execute(
        "CREATE TABLE ticks (at DateTime64(3, 'UTC'), v Nullable(String), _version UInt128, _deleted UInt8) ENGINE = ReplacingMergeTree(_version, _deleted) ORDER BY at");
    settings.source.put("snapshot.mode", "no_data");
    settings.source.put("column.mask.hash.v2.SHA-256.with.salt.pepper", "public.logins.mail");
    try (PipelineUnderTest pipeline = new StandalonePipeline(settings)) {
      pipeline.start();
      VerifyResult.awaitCopies(pipeline);
      ch.execute(
          "INSERT INTO days (day, v, _version) SELECT toDate32(toDateTime64(arrayJoin(['9999-12-31', '2020-01-01']), 0, 'UTC')), 'c', 1",
          "INSERT INTO twins (id, at, v, _version) VALUES  (2, '9999-12-31 23:59:59.999999', 'same', 1)",
          "INSERT INTO ticks (at, v, _version) VALUES ('2020-01-01 00:00:00.001', 'a', 1)");
      pg.execute("UPDATE logins SET v = v");

      VerifyResult verdict = VerifyResult.of(pipeline, "--repair").is(1, "different");
      assertThat(verdict.differences())
          .filteredOn(line -> !line.startsWith("logins"))
          .containsExactlyInAnyOrder(
              "days: merged day=9999-12-31",
              "twins: merged id=2, at=9999-12-31 23:59:59.999999",
              "ticks: merged at=2020-01-01 00:00:00.001");
      assertThat(verdict.differences())
          .filteredOn(line -> line.startsWith("logins"))
          .isNotEmpty()
          .allMatch(line -> line.matches("logins: merged mail=\\p{XDigit}"));
      assertThat(verdict.destination("days").path("error").asText())
          .contains("Several keys of Postgres");
      pipeline.assertHealthy();
    }
  }

  @Test
  void aRepairThatCannotReachThePipelineRemovesNothing() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    ch.execute(
        "CREATE TABLE t (id Int32, v Nullable(String)) ENGINE = ReplacingMergeTree ORDER BY id");
    try (var pipeline = new StandalonePipeline(settings)) {
      pipeline.start();
      VerifyResult.awaitCopies(pipeline);
      ch.execute("INSERT INTO t VALUES (1, 'wrong')");

      String port = pipeline.environment.put("HTTP_PORT", String.valueOf(Ports.free()));
      assertThat(VerifyResult.of(pipeline, "--repair").is(1, "different").output())
          .contains("Not repaired");
      assertThat(ch.number("SELECT count() FROM t FINAL")).isEqualTo(2);

      pipeline.environment.put("HTTP_PORT", port);
      VerifyResult.of(pipeline, "--repair").is(0, "repaired");
      Comparison.ofTable(pg, ch, "t").assertEqual();
    }
  }
}
