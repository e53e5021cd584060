package io.walhouse.it.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Health, metrics and {@code walhouse status}, through an outage of each server. */
class MonitoringIT {
  @AutoClose final MonitoredStandalone walhouse = new MonitoredStandalone();

  @AutoClose final SentryReceiver sentry = new SentryReceiver();

  @Test
  void tellsTheTruthThroughOutages() throws IOException {
    Path classes = walhouse.directory.path().resolve("loaded");
    walhouse.pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int)",
        "CREATE TABLE u (id int PRIMARY KEY, price numeric(9, 2))",
        "INSERT INTO t SELECT g, 0 FROM generate_series(1, 7) g");
    walhouse.environment.put("SENTRY_DSN", sentry.dsn());
    walhouse.start("-Xlog:class+load:file=" + classes);
    walhouse.await(
        "the copy",
        status ->
            status
                .path("jobs")
                .findValuesAsText("status")
                .equals(List.of("completed", "completed")));
    walhouse.pg.execute(
        "INSERT INTO t VALUES (8, 0), (9, 0), (10, 0)",
        "UPDATE t SET n = 1 WHERE id < 3",
        "DELETE FROM t WHERE id = 5");
    walhouse.await("the delete", status -> status.at("/tables/0/deleted").asInt() == 1);
    assertThat(awaitCaughtUp().has("last_trouble")).isFalse();
    assertThat(Files.readString(classes))
        .contains("io.walhouse.standalone.Main")
        .doesNotContain(" io.micrometer.", " io.sentry.");

    guardsAllButHealth();
    countsRows();
    servesBesideIdleConnections();
    showsAHeldTable();

    walhouse.toClickHouse.refuse();
    walhouse.pg.execute("INSERT INTO t VALUES (11, 0)");
    JsonNode held = awaitHeldUp("ClickHouse");
    assertThat(held.path("lag_bytes").asLong()).isPositive();
    assertThat(held.path("retained_wal_bytes").asLong()).isPositive();
    assertThat(walhouse.status(1)).contains("Replication is waiting", "goes on by itself");
    walhouse.toClickHouse.restore();
    assertThat(awaitCaughtUp().at("/last_trouble/what").asText()).contains("ClickHouse");

    walhouse.toPostgres.refuse();
    assertThat(awaitHeldUp("Postgres").has("lag_bytes")).as("an unknown is left out").isFalse();
    walhouse.toPostgres.restore();
    awaitCaughtUp();
    Comparison.ofTable(walhouse.pg, walhouse.ch, "t").awaitEqual(walhouse.process);
    showsWhatAMapperDoes();
  }

  private void guardsAllButHealth() throws IOException {
    String proxied =
        "Authorization: Bearer " + MonitoredStandalone.TOKEN + "\r\nOrigin: https://proxy.test\r\n";
    assertThat(send("GET /api/backfill", proxied)).contains("403", "Behind a proxy");
    assertThat(send("GET /api/backfill", proxied + "X-Requested-With: walhouse\r\n"))
        .contains("200 OK");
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
    assertThat(walhouse.status(0))
        .containsPattern("State +streaming")
        .containsPattern("\\.t +7 +3 +2 +1 +\\d+ +streaming\n");
  }

  private void servesBesideIdleConnections() throws IOException {
    List<Socket> idle = new ArrayList<>();
    try {
      for (int i = 0; i < 500; i++) {
        idle.add(connect());
      }
      assertThat(send("GET /health", "")).contains("200 OK");
    } finally {
      for (Socket socket : idle) {
        socket.close();
      }
    }
  }

  private Socket connect() throws IOException {
    return new Socket(
        InetAddress.getLoopbackAddress(), Integer.parseInt(walhouse.environment.get("HTTP_PORT")));
  }

  /** Sends the headers as UTF-8, as curl does. */
  private String send(String request, String headers) throws IOException {
    try (Socket socket = connect()) {
      socket
          .getOutputStream()
          .write(
              (request + " HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n" + headers + "\r\n")
                  .getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  private void showsAHeldTable() throws IOException {
    walhouse.pg.execute("INSERT INTO u VALUES (987654, 'NaN')");
    JsonNode held =
        walhouse.await("the hold", status -> status.path("state").asText().equals("held"));
    assertThat(held.path("tables").findValuesAsText("state")).containsExactly("streaming", "held");
    assertThat(walhouse.status(1))
        .startsWith("Table public.u is held")
        .contains("price", "987654", "Fix:");
    assertThat(walhouse.get("/health", false).statusCode()).isEqualTo(200);
    assertThat(walhouse.get("/ready", false).statusCode()).isEqualTo(200);
    assertThat(walhouse.get("/metrics", true).body().lines())
        .contains(
            "walhouse_held_tables{source=\"walhouse\"} 1.0",
            "walhouse_state{source=\"walhouse\",state=\"held\"} 1.0");
    hasTheMetricsThatTheDocsName();
    Waits.await("the report").until(() -> !sentry.envelopes.isEmpty());

    walhouse.pg.execute("UPDATE u SET price = 1");
    awaitCaughtUp();
    assertThat(sentry.envelopes)
        .singleElement()
        .asString()
        .contains("public.u is held", "price", "\"error\"")
        .doesNotContain("987654");
  }

  private void showsWhatAMapperDoes() {
    walhouse.directory.write("mapper.json", "[{");
    walhouse.await("the refusal", status -> status.has("mapper_problem"));
    assertThat(walhouse.status(0)).startsWith("The changed mapper is refused");

    walhouse.directory.write("mapper.json", "{\"data\": [{\"source_table\": \"t\"}]}");
    JsonNode narrowed =
        walhouse.await(
            "a table to leave",
            status -> {
              assertThat(status.path("state").asText())
                  .as("during the restart")
                  .isNotEqualTo("starting");
              return status.at("/left/0/table").asText().equals("public.u")
                  && status.at("/tables/0/name").asText().endsWith(".t");
            });
    assertThat(narrowed.has("mapper_problem")).isFalse();
    assertThat(narrowed.at("/tables/0/deleted").asInt()).as("counts outlast the restart").isOne();
    assertThat(narrowed.path("schema_changes").findValuesAsText("summary"))
        .contains("Create the table for public.t.");
    assertThat(walhouse.status(0)).contains("Table public.u has left the pipeline", "\"*\"");
  }

  private void hasTheMetricsThatTheDocsName() throws IOException {
    String docs =
        Files.readString(Path.of("../docs/alerts.yml"))
            + Files.readString(Path.of("../docs/monitoring.md"));
    String scraped = walhouse.get("/metrics", true).body();
    assertThat(Pattern.compile("\\bwalhouse_\\w+").matcher(docs).results().map(MatchResult::group))
        .isNotEmpty()
        .allSatisfy(name -> assertThat(scraped).containsPattern("\n" + name + "[{ ]"));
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
