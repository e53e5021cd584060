package io.walhouse.it.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the log and Sentry learn of a failure. */
class FailureIT {
  private static final String ROW_VALUE = "ada@example.com";

  @AutoClose final MonitoredStandalone walhouse = new MonitoredStandalone();

  @Test
  void theLogNamesTheRowAndSentryDoesNot() throws IOException {
    List<String> envelopes = new CopyOnWriteArrayList<>();
    HttpServer sentry =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    sentry.createContext(
        "/api/42/envelope/",
        exchange -> {
          try (exchange) {
            envelopes.add(
                new String(new GZIPInputStream(exchange.getRequestBody()).readAllBytes(), UTF_8));
            exchange.sendResponseHeaders(200, -1);
          }
        });
    sentry.start();
    try {
      walhouse.pg.execute(
          "CREATE TABLE accounts (email text PRIMARY KEY, balance numeric(9, 2))",
          "INSERT INTO accounts VALUES ('" + ROW_VALUE + "', 'NaN')");
      walhouse.environment.put(
          "SENTRY_DSN", "http://key@127.0.0.1:" + sentry.getAddress().getPort() + "/42");
      walhouse.environment.put("LOG_FORMAT", "JSON");
      walhouse.start();
      assertThat(walhouse.process.awaitExit()).isOne();
    } finally {
      sentry.stop(0);
    }

    List<JsonNode> log = walhouse.process.output().lines().map(MonitoredStandalone::json).toList();
    assertThat(log)
        .filteredOn(line -> line.path("level").asText().equals("ERROR"))
        .singleElement()
        .satisfies(
            line -> assertThat(line.path("message").asText()).contains("balance", ROW_VALUE));
    assertThat(envelopes)
        .singleElement()
        .asString()
        .contains("accounts", "balance", "BadValue", "\"fatal\"", "walhouse@")
        .doesNotContain(
            ROW_VALUE, MonitoredStandalone.TOKEN, ":" + walhouse.ch.server().password() + "@");
  }

  @Test
  void aBadSettingIsRefusedByName() {
    walhouse.environment.put("SENTRY_DSN", "https://sentry-key.example/1");
    try (var run = walhouse.command("run")) {
      assertThat(run.awaitExit()).isOne();
      assertThat(run.output()).contains("SENTRY_DSN is not").doesNotContain("sentry-key");
    }
    walhouse.environment.put("LOG_LEVEL", "loud");
    try (var run = walhouse.command("run");
        var help = walhouse.command("status", "--help")) {
      assertThat(run.awaitExit()).isOne();
      assertThat(run.output()).contains("LOG_LEVEL is loud", "info, warn, debug");
      assertThat(help.awaitExit()).isZero();
      assertThat(help.output()).contains("Examples:", "--connect");
    }
  }
}
