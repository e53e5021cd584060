package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Health, metrics and {@code walhouse status}, through an outage of each server. */
class MonitoringIT {
  @AutoClose final MonitoredStandalone walhouse = new MonitoredStandalone();
  @AutoClose final ScratchDirectory scratch = new ScratchDirectory("classes");

  @Test
  void tellsTheTruthThroughOutages() throws IOException {
    Path classes = scratch.path().resolve("loaded");
    walhouse.pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int)",
        "INSERT INTO t SELECT g, 0 FROM generate_series(1, 7) g");
    walhouse.environment.put("SENTRY_DSN", "http://key@127.0.0.1:1/1");
    walhouse.start("-Xlog:class+load:file=" + classes);
    walhouse.await("the copy", status -> status.at("/jobs/0/status").asText().equals("completed"));
    walhouse.pg.execute(
        "INSERT INTO t VALUES (8, 0), (9, 0), (10, 0)",
        "UPDATE t SET n = 1 WHERE id < 3",
        "DELETE FROM t WHERE id = 5");
    walhouse.await("the delete", status -> status.at("/tables/0/deleted").asInt() == 1);
    awaitCaughtUp();
    assertThat(Files.readString(classes))
        .contains("io.walhouse.standalone.Main")
        .doesNotContain(" io.micrometer.", " io.sentry.");

    guardsAllButHealth();
    countsRows();
    hasTheMetricsThatTheDocsName();

    walhouse.toClickHouse.refuse();
    walhouse.pg.execute("INSERT INTO t VALUES (11, 0)");
    JsonNode held = awaitHeldUp("ClickHouse");
    assertThat(held.path("lag_bytes").asLong()).isPositive();
    assertThat(held.path("retained_wal_bytes").asLong()).isPositive();
    try (var status = walhouse.command("status")) {
      assertThat(status.awaitExit()).isOne();
      assertThat(status.output()).contains("waiting", held.at("/trouble/cure").asText());
    }
    walhouse.toClickHouse.restore();
    assertThat(awaitCaughtUp().at("/last_trouble/what").asText()).contains("ClickHouse");

    walhouse.toPostgres.refuse();
    assertThat(awaitHeldUp("Postgres").has("lag_bytes")).as("an unknown is left out").isFalse();
    walhouse.toPostgres.restore();
    awaitCaughtUp();
    Comparison.ofTable(walhouse.pg, walhouse.ch, "t").awaitEqual(walhouse.process);
  }

  private void guardsAllButHealth() {
    assertThat(walhouse.get("/", false).body()).isEqualTo("ok");
    assertThat(walhouse.get("/ready", false).statusCode()).isEqualTo(200);
    for (String path :
        new String[] {"/metrics", "/api/status", "/api/history", "/api/dead-letters"}) {
      assertThat(walhouse.get(path, false).statusCode()).as(path).isEqualTo(401);
      assertThat(walhouse.get(path, true).statusCode()).as(path).isEqualTo(200);
    }
  }

  private void countsRows() {
    String row =
        "walhouse_rows_total{op=\"%s\",source=\"walhouse\",table=\""
            + walhouse.ch.name()
            + ".t\"} %d.0";
    assertThat(walhouse.get("/metrics", true).body().lines())
        .contains(
            row.formatted("read", 7),
            row.formatted("insert", 3),
            row.formatted("update", 2),
            row.formatted("delete", 1));
    try (var status = walhouse.command("status")) {
      assertThat(status.awaitExit()).as(status::output).isZero();
      assertThat(status.output())
          .containsPattern("State +streaming")
          .containsPattern("\\.t +7 +3 +2 +1\n");
    }
  }

  private void hasTheMetricsThatTheDocsName() throws IOException {
    String docs =
        Files.readString(Path.of("../docs/alerts.yml"))
            + Files.readString(Path.of("../docs/monitoring.md"));
    String scraped = walhouse.get("/metrics", true).body();
    assertThat(Pattern.compile("\\bwalhouse_\\w+").matcher(docs).results().map(MatchResult::group))
        .isNotEmpty()
        .allSatisfy(name -> assertThat(scraped).contains("\n" + name + "{"));
  }

  private JsonNode awaitHeldUp(String server) {
    JsonNode held =
        walhouse.await(
            "lag to grow without " + server,
            status ->
                status.path("lag_seconds").asDouble() > 4
                    && status.at("/trouble/what").asText().startsWith(server));
    assertThat(held.path("state").asText()).isEqualTo("waiting");
    assertThat(held.toString()).doesNotContain(":" + walhouse.ch.server().password() + "@");
    assertThat(walhouse.get("/ready", false).statusCode()).isEqualTo(503);
    assertThat(walhouse.get("/health", false).statusCode()).isEqualTo(200);
    return held;
  }

  private JsonNode awaitCaughtUp() {
    return walhouse.await(
        "no lag",
        status ->
            status.path("state").asText().equals("streaming")
                && status.path("lag_seconds").asDouble(9) < 1);
  }
}
