package io.walhouse.it.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ApiIT extends StandaloneFixture {
  private static final String JSON = "Content-Type: application/json";

  @BeforeEach
  void createTables() {
    for (String table : List.of("users", "orders", "products")) {
      pg.execute(
          "CREATE TABLE " + table + " (id int PRIMARY KEY)",
          "INSERT INTO " + table + " SELECT generate_series(1, 1000)");
    }
    environment.put("SNAPSHOT_MODE", "no_data");
    environment.put("BACKFILL_ROWS_PER_SECOND", "4");
  }

  @Test
  void answersShirathsRoutes() {
    var process = run();
    assertThat(http("GET", "/", "", "Accept: */*").body()).isEqualTo("ok");

    Answer started = http("POST", "/api/backfill", "{\"tables\": [\"users\", \"orders\"]}", JSON);
    assertThat(started.status()).isEqualTo(201);
    assertThat(started.json().path("message").asText()).contains("2");
    assertThat(started.json().path("jobs").findValuesAsText("source_table"))
        .containsExactly("users", "orders");
    assertThat(
            http("POST", "/api/backfill", "{\"all\": true}", JSON)
                .json()
                .path("jobs")
                .findValuesAsText("id"))
        .containsExactly("1", "2", "3");
    assertThat(http("GET", "/api/backfill", "").json().path("jobs").findValuesAsText("id"))
        .containsExactly("3", "2", "1");

    JsonNode job = awaitJob(1, process, running -> running.path("processed_rows").asInt() > 0);
    assertThat(job.fieldNames())
        .toIterable()
        .containsExactly(
            "id",
            "source_table",
            "dest_table",
            "primary_key",
            "status",
            "total_rows",
            "processed_rows",
            "progress_percent",
            "last_processed_id",
            "error_message",
            "inserted_at",
            "updated_at");
    int processed = job.path("processed_rows").asInt();
    assertThat(job.path("dest_table").asText()).isEqualTo("users");
    assertThat(job.path("primary_key").asText()).isEqualTo("id");
    assertThat(job.path("total_rows").intValue()).isEqualTo(1000);
    assertThat(job.path("progress_percent").doubleValue()).isEqualTo(processed / 10.0);
    assertThat(job.path("last_processed_id").intValue())
        .as("newest keys first")
        .isEqualTo(1001 - processed);

    assertThat(http("POST", "/api/backfill/1/resume", "").status()).isEqualTo(400);
    assertThat(http("POST", "/api/backfill/1/pause", "").json().path("job_id").intValue())
        .isEqualTo(1);
    assertThat(
            http("GET", "/api/backfill?status=paused", "")
                .json()
                .path("jobs")
                .findValuesAsText("id"))
        .containsExactly("1");
    assertThat(http("POST", "/api/backfill/1/resume", "").json().path("job_id").intValue())
        .isEqualTo(1);
    assertThat(job(1).path("status").asText()).isEqualTo("running");

    JsonNode unknown =
        http("POST", "/api/backfill", "{\"tables\": [\"users\", \"x'; --\"]}", JSON).json();
    assertThat(unknown.path("invalid_tables").toString()).isEqualTo("[\"x'; --\"]");
    assertThat(unknown.path("available_tables").toString())
        .isEqualTo("[\"orders\",\"products\",\"users\"]");
    assertRefused(http("GET", "/api/backfill/123", ""), 404, "not found");
    assertRefused(http("POST", "/api/backfill/abc/pause", ""), 404, "not found");
    assertRefused(http("GET", "/api/backfill?status=done", ""), 400, "completed");
    assertRefused(http("DELETE", "/api/backfill", ""), 405, "POST or GET");
    assertRefused(http("POST", "/api/backfill", "{\"tables\": ", JSON), 400, "line 1");
    assertRefused(
        http("POST", "/api/backfill", "{\"tables\": \"users\"}", JSON), 400, "list of names");
    assertRefused(
        http("POST", "/api/backfill", "{\"all\": true, \"batch_size\": 0}", JSON),
        400,
        "batch_size");
    assertRefused(http("POST", "/api/backfill", " ".repeat(270_000), JSON), 413, "256 KiB");
    assertRefused(
        http("POST", "/api/backfill/1/pause", "", "Origin: http://elsewhere.test"), 403, "origin");
    assertRefused(http("GET", "/api/backfill", "", "Host: elsewhere.test"), 403, "localhost");
  }

  @Test
  void takesShirathsCommands() {
    assertThat(fails("backfill", "--list")).contains("walhouse run");
    environment.put("API_TOKEN", "sesame");
    run();

    assertThat(succeeds("backfill", "users", "orders", "products")).contains("Started 3");
    assertThat(succeeds("backfill", "--all")).contains("Started 3");
    assertThat(succeeds("backfill", "--pause", "2")).contains("paused");
    assertThat(succeeds("backfill", "--list"))
        .containsPattern("2 +orders +paused")
        .containsPattern("1 +users +running");
    assertThat(succeeds("backfill", "--resume", "2")).contains("resumed");
    assertThat(fails("backfill", "--pause", "123")).contains("not found");
    assertThat(fails("backfill", "userz")).contains("userz", "orders, products, users");

    assertThat(http("GET", "/", "").body()).isEqualTo("ok");
    assertRefused(http("GET", "/api/backfill", ""), 401, "API_TOKEN");
    assertRefused(
        http("GET", "/api/backfill", "", "Authorization: Bearer sesam"), 401, "API_TOKEN");
  }

  @Test
  void servesOnlyHealthBeyondLoopbackWithoutAToken() {
    environment.put("HTTP_HOST", "0.0.0.0");
    run();

    assertThat(http("GET", "/", "").body()).isEqualTo("ok");
    assertRefused(http("GET", "/api/backfill", ""), 401, "API_TOKEN");
  }

  private static void assertRefused(Answer answer, int status, String cause) {
    assertThat(answer.status()).as(answer.body()).isEqualTo(status);
    assertThat(answer.json().path("error").asText()).contains(cause);
  }
}
