package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the log and Sentry learn of a failure. */
class FailureIT {
  private static final String ROW_VALUE = "ada@example.com";

  @AutoClose final MonitoredStandalone walhouse = new MonitoredStandalone();
  @AutoClose final SentryReceiver sentry = new SentryReceiver();

  @Test
  void theLogNamesTheRowAndSentryDoesNot() {
    walhouse.pg.execute(
        "CREATE TABLE accounts (email text PRIMARY KEY, balance numeric(9, 2))",
        "INSERT INTO accounts VALUES ('" + ROW_VALUE + "', 'NaN')");
    walhouse.environment.put("TABLE_ERRORS", "fail");
    walhouse.environment.put("SENTRY_DSN", sentry.dsn());
    walhouse.environment.put("LOG_FORMAT", "JSON");
    walhouse.start();
    assertThat(walhouse.process.awaitExit()).isOne();
    assertThat(walhouse.process.output()).doesNotContain("does not answer");
    assertThat(walhouse.status(1)).contains("It failed at", "balance", ROW_VALUE, "Fix:");

    List<JsonNode> log = walhouse.process.output().lines().map(MonitoredStandalone::json).toList();
    assertThat(log)
        .filteredOn(line -> line.path("level").asText().equals("ERROR"))
        .singleElement()
        .isEqualTo(log.get(log.size() - 1))
        .satisfies(
            line -> assertThat(line.path("message").asText()).contains("balance", ROW_VALUE));
    assertThat(sentry.envelopes)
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
