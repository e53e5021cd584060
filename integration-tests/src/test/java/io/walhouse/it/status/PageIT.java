package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Browser;
import io.walhouse.testkit.ChildProcess;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The status page of a real pipeline, from a start that waits to a failure. */
class PageIT {
  private static final String MARKUP = "<b id=planted>it's</b>";

  /** Its own, since an open transaction would hold up the slots of other tests. */
  @AutoClose final PostgresServer postgres = PostgresServer.start();

  @AutoClose final MonitoredStandalone walhouse = new MonitoredStandalone(postgres);
  @AutoClose final Browser browser = new Browser();
  final StatusPage page = new StatusPage(browser);

  @Test
  void showsAndSteersAPipeline() throws SQLException {
    walhouse.pg.execute(
        "CREATE TABLE \"" + MARKUP + "\" (id text PRIMARY KEY, price numeric(9, 2))",
        "CREATE TABLE drafts (id int PRIMARY KEY)",
        "CREATE TABLE orders AS SELECT generate_series(1, 200000) AS id",
        "ALTER TABLE orders ADD PRIMARY KEY (id)",
        "ANALYZE orders");
    walhouse.environment.put("ERRORS_TOLERANCE", "all");
    walhouse.environment.put("BACKFILL_ROWS_PER_SECOND", "1000");
    startBehindAnOpenTransaction();
    pause();
    followSchemaChanges();
    recoverADeadLetter();
    resume();
    assertThat(browser.console())
        .as("script errors and CSP refusals")
        .allMatch(line -> line.contains("401"));
    freezeClickHouse();
    fail();
  }

  private void startBehindAnOpenTransaction() throws SQLException {
    try (Connection open = walhouse.pg.connect();
        Statement statement = open.createStatement()) {
      statement.execute("BEGIN; SELECT txid_current()");
      String pid =
          walhouse
              .pg
              .query("SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction'")
              .get(0)
              .get(0);
      walhouse.start();
      logIn();
      String banner = page.await("#pipeline", "The start is waiting", "pid " + pid);
      assertThat(banner).containsPattern("open for \\d+ s");
      page.look("starting", 1100, false);
      walhouse.pg.execute(banner.substring(banner.indexOf("SELECT")));
      page.await("#state", "copying");
    }
    assertThat(browser.text("#trouble")).as("no last error").isEmpty();
  }

  private void logIn() {
    browser.open(walhouse.url("/"));
    page.await("#login", "Enter the value of API_TOKEN");
    browser.type("#token", "“wrong”\n");
    page.await("#login", "That is not the value");
    assertThat(browser.text("main")).isEmpty();
    browser.type("#token", MonitoredStandalone.TOKEN + "\n");
  }

  private void pause() {
    Waits.await("only the long copy to be under way")
        .until(() -> page.texts("#jobs button").size() == 1);
    browser.click("#jobs button");
    page.await("#state", "backfill paused");
    page.await("#jobs button", "Resume");
    assertThat(page.texts("#tables tbody tr").get(0)).contains("orders backfill paused");
  }

  private void resume() {
    browser.click("#jobs button[data-call$=resume]");
    page.await("#state", "copying");
  }

  private void followSchemaChanges() {
    walhouse.pg.execute("ALTER TABLE orders ADD note text", "ALTER TABLE drafts RENAME TO quotes");
    page.await(
        "#changes",
        "orders Add column note (Nullable(String)).",
        "drafts Rename the table to quotes.");
    assertThat(browser.text("#changes"))
        .doesNotContain("ALTER TABLE", "Define the view orders_current");
    assertThat(page.await("#tables", "quotes", MARKUP)).doesNotContain("drafts");
  }

  /** Follows the printed advice to the letter. */
  private void recoverADeadLetter() {
    walhouse.pg.execute("INSERT INTO \"" + MARKUP + "\" VALUES ('fits', 1), ('odd', 'NaN')");
    String advice = page.await("#letters", "1 dead letter", MARKUP, "price", "String", "mapper");
    assertThat(browser.script("return document.getElementById('planted')").isNull()).isTrue();
    assertThat(browser.text("#figures")).containsPattern("Dead letters\\s+1");
    assertThat(walhouse.get("/metrics", true).body())
        .contains("\nwalhouse_stored_dead_letters 1.0");
    page.look("dead-letter", 1100, false);
    String clear = browser.text("#letters code");

    walhouse.ch.execute(advice.replaceFirst("(?s).*run in ClickHouse: (ALTER [^;]+);.*", "$1"));
    String table = advice.replaceFirst("(?s).*`walhouse backfill ([^`]+)`.*", "$1");
    try (var words = new ChildProcess(new ProcessBuilder("sh", "-c", "printf %s " + table))) {
      assertThat(words.awaitExit()).isZero();
      try (var backfill = walhouse.command("backfill", words.output())) {
        assertThat(backfill.awaitExit()).as(backfill::output).isZero();
      }
    }
    Comparison.ofQueries(
            walhouse.pg,
            "SELECT id, price::text FROM \"" + MARKUP + "\"",
            walhouse.ch,
            "SELECT id, price FROM `" + MARKUP + "_current`")
        .awaitEqual(walhouse.process);
    walhouse.ch.execute(clear);
    page.awaitGone("#letters");
  }

  private void freezeClickHouse() {
    walhouse.toClickHouse.hang();
    Waits.await("the frozen server to show")
        .atMost(Duration.ofSeconds(20))
        .until(() -> browser.text("#state").equals("waiting"));
    page.await("#pipeline", "ClickHouse has not answered for", "goes on by itself");
    page.look("waiting", 1100, true);
    walhouse.toClickHouse.restore();
    page.await("#past", "Last error", "ClickHouse");
  }

  private void fail() {
    walhouse.pg.execute("DROP PUBLICATION " + walhouse.pg.name());
    assertThat(walhouse.process.awaitExit()).isOne();
    assertThat(walhouse.process.output().strip().lines())
        .last()
        .asString()
        .startsWith("walhouse: ")
        .contains("walhouse resync");
    assertThat(walhouse.status(1))
        .contains("Walhouse is not running. It failed at", "walhouse resync");
    Waits.await("a refresh without the process")
        .until(() -> browser.console().stream().anyMatch(line -> line.contains("api/status")));
    page.await("#pipeline", "Walhouse has failed", "walhouse resync");
    assertThat(browser.text("#state")).isEqualTo("failed");
    assertThat(browser.text("#jobs")).contains("orders");
    page.look("failed", 1100, false);
  }
}
