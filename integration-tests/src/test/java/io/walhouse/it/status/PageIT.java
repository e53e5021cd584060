package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Browser;
import io.walhouse.testkit.Waits;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The status page in a real browser. It leaves screenshots in {@code target/screenshots}. */
class PageIT {
  private static final String MARKUP = "<b id=planted>bold</b>";

  @AutoClose final MonitoredStandalone walhouse = new MonitoredStandalone();
  @AutoClose final Browser browser = new Browser();

  @Test
  void showsAndSteersAPipeline() {
    walhouse.pg.execute(
        "CREATE TABLE \"" + MARKUP + "\" (id text PRIMARY KEY, price numeric(9, 2))",
        "CREATE TABLE orders AS SELECT generate_series(1, 200000) AS id",
        "ALTER TABLE orders ADD PRIMARY KEY (id)",
        "ANALYZE orders");
    walhouse.environment.put("ERRORS_TOLERANCE", "all");
    walhouse.environment.put("BACKFILL_ROWS_PER_SECOND", "1000");
    walhouse.start();

    logIn();
    pauseAndResume();

    walhouse.pg.execute(
        "ALTER TABLE orders ADD note text",
        "INSERT INTO \"" + MARKUP + "\" VALUES ('fits', 1), ('" + MARKUP + "', 'NaN')");
    await("#changes", "ADD COLUMN");
    await("#letters", MARKUP);
    await("#tables", MARKUP);
    assertThat(browser.text("#figures")).containsPattern("Dead letters\\s+1");
    assertThat(browser.script("return document.getElementById('planted')").isNull()).isTrue();
    Waits.await("both charts")
        .until(
            () -> browser.script("return document.querySelectorAll('.curve').length").asInt() == 2);
    look("wide-light", 1280, false);
    look("narrow-dark", 375, true);
    assertThat(browser.console())
        .as("script errors and CSP refusals")
        .allMatch(line -> line.contains("401"));

    walhouse.toClickHouse.refuse();
    await("#state", "waiting");
    assertThat(browser.text("#trouble")).contains("ClickHouse", "goes on by itself");
    look("wide-dark", 1280, true);
    look("narrow-light", 375, false);
    walhouse.toClickHouse.restore();
    await("#trouble", "Last error");

    walhouse.process.kill();
    await("#state", "unreachable");
  }

  private void logIn() {
    browser.open(walhouse.url("/"));
    await("#login", "Enter the value of API_TOKEN");
    look("login", 800, false);
    browser.type("#token", "“wrong”\n");
    await("#login", "That is not the value");
    assertThat(browser.text("main")).isEmpty();
    browser.type("#token", MonitoredStandalone.TOKEN + "\n");
    await("#state", "copying");
  }

  private void pauseAndResume() {
    Waits.await("only the long copy to be under way")
        .until(() -> browser.text("#jobs").matches("(?s)orders.*running.*completed.*"));
    browser.click("#jobs button");
    await("#jobs button", "Resume");
    assertThat(walhouse.get("/api/backfill?status=paused", true).body()).contains("orders");
    browser.click("#jobs button");
    await("#jobs button", "Pause");
    assertThat(walhouse.get("/api/backfill?status=paused", true).body()).doesNotContain("orders");
  }

  private void look(String name, int width, boolean dark) {
    browser.emulate(width, dark);
    browser.screenshot(Path.of("target/screenshots", name + ".png"));
    assertThat(browser.script("return document.documentElement.scrollWidth").asInt())
        .as("the width of " + name)
        .isLessThanOrEqualTo(width);
  }

  private void await(String selector, String text) {
    Waits.await(text + " in " + selector)
        .untilAsserted(() -> assertThat(browser.text(selector)).contains(text));
  }
}
