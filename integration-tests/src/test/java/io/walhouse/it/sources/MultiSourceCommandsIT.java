package io.walhouse.it.sources;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.Browser;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The commands, the API and the page cover every source, or the one that is named. */
@Order(4)
@Tag("long")
class MultiSourceCommandsIT extends TwoSourcesTestBase {
  private String first;
  private String second;

  @OnEachHost
  void coverEverySourceOrOne(HostKind host) {
    for (PipelineSettings source : ofEu.sources()) {
      String region = region(source);
      source.postgres.execute(
          "CREATE TABLE orders (id int PRIMARY KEY, v text)",
          "INSERT INTO orders SELECT g, '" + region + "' FROM generate_series(1, 20) g",
          "CREATE TABLE only_" + region + " (id int PRIMARY KEY)");
      source.mapper =
          "{\"data\": [{\"source_table\": \"orders\", \"dest_table\": \"orders_@\"}, {\"source_table\": \"only_@\"}]}"
              .replace("@", region);
    }
    create(host);
    first = pipeline.connector(ofEu);
    second = pipeline.connector(ofUs);
    pipeline.start();
    assertThat(pipeline.succeed("wait")).contains("visible in 4 tables");
    for (PipelineSettings source : ofEu.sources()) {
      Comparison.ofQueries(
              source.postgres,
              "TABLE orders",
              ch,
              "SELECT * FROM orders_" + region(source) + "_current")
          .assertEqual();
    }

    assertThat(pipeline.succeed("check"))
        .contains("== Source " + first, "== Source " + second, "only_eu", "only_us");
    assertThat(pipeline.succeed("check", "--connector", second))
        .contains("only_us")
        .doesNotContain("only_eu");
    assertThat(fail(1, "status", "--connector", "nobody")).contains("nobody");
    backfill();
    verify();
    if (pipeline instanceof StandalonePipeline standalone) {
      showOnThePage(standalone);
    }
    resync();
  }

  private void backfill() {
    assertThat(pipeline.succeed("backfill", "orders", "only_us", "--wait"))
        .contains("Started 3", first + ":3", second + ":4");
    assertThat(pipeline.succeed("backfill", "orders", "--connector", first, "--wait"))
        .contains("Started 1");
    assertThat(fail(1, "backfill", "only_us", "--connector", first)).contains("only_eu, orders");
    assertThat(fail(1, "backfill", "--pause", "3")).contains(first + ":3", second + ":3");
    assertThat(pipeline.succeed("backfill", "--pause", second + ":3"))
        .contains("already completed");
    assertThat(pipeline.succeed("backfill", "--pause", "3", "--connector", second))
        .contains("already completed");

    JsonNode status = status();
    assertThat(status.path("sources").findValuesAsText("name"))
        .containsExactlyInAnyOrder(first, second);
    assertThat(status.path("jobs").findValuesAsText("id")).hasSize(8).doesNotHaveDuplicates();
    assertThat(status("--connector", second).path("jobs").findValuesAsText("source_table"))
        .hasSize(4)
        .doesNotContain("only_eu");
  }

  private void verify() {
    ch.execute("DELETE FROM orders_us WHERE id = 7");
    try (var writer =
        BackgroundWriter.repeating(
            us, "UPDATE orders SET v = v WHERE id = 1", Duration.ofMillis(200))) {
      assertThat(fail(1, "verify"))
          .containsPattern(first + ":orders -> .*: equal")
          .containsPattern(second + ":orders -> .*: different")
          .contains(first + ":only_eu", second + ":only_us");
      assertThat(pipeline.succeed("verify", "--connector", first)).doesNotContain("orders_us");
      assertThat(pipeline.succeed("verify", "orders", "--repair"))
          .containsPattern(second + ":orders -> .*: repaired");
      writer.assertRunning();
    }
    awaitEqual();
  }

  private void showOnThePage(StandalonePipeline standalone) {
    try (var browser = new Browser()) {
      browser.open(standalone.url("/").toString());
      Waits.await("the page")
          .untilAsserted(
              () -> assertThat(browser.text("#sources")).contains(first, second, "streaming"));
      assertThat(browser.text("#jobs")).contains(first + ":4", second + ":4");
      assertThat(browser.text("#tables")).containsPattern("orders_us\\s+" + second);
      browser.emulate(1100, false);
      browser.screenshot(Path.of("target/screenshots/two-sources.png"));
      assertThat(browser.console()).isEmpty();
      browser.open(standalone.url("/metrics").toString());
      assertThat(browser.text("body"))
          .contains(
              "walhouse_ready{source=\"" + first + "\"} 1",
              "walhouse_ready{source=\"" + second + "\"} 1");
    }
  }

  private void resync() {
    pipeline.stop();
    Waits.await("dropping the slot")
        .ignoreExceptions()
        .untilAsserted(() -> us.execute("SELECT pg_drop_replication_slot('" + us.name() + "')"));
    us.execute("DELETE FROM orders WHERE id < 5");
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains("walhouse resync", us.name());
    String untouched = "SELECT max(_version) FROM orders_eu";
    String before = ch.value(untouched);
    pipeline.succeed("resync", "--connector", second);
    pipeline.start();
    awaitEqual();
    pipeline.succeed("backfill", "--wait");
    assertThat(ch.value(untouched)).isEqualTo(before);

    pipeline.stop();
    // An empty table would be copied again without a resync.
    ch.execute("DELETE FROM orders_eu WHERE id % 2 = 0", "DELETE FROM orders_us WHERE id % 2 = 0");
    Stream.of(eu, us)
        .forEach(
            pg ->
                Waits.await("an idle slot")
                    .until(
                        () ->
                            pg.number(
                                    "SELECT count(*) FROM pg_replication_slots WHERE active AND slot_name = '"
                                        + pg.name()
                                        + "'")
                                == 0));
    assertThat(pipeline.succeed("resync")).contains(first, second);
    pipeline.start();
    awaitEqual();
  }

  private void awaitEqual() {
    pipeline.awaitEqual(Comparison.ofTables(eu, "orders", ch, "orders_eu_current"));
    pipeline.awaitEqual(Comparison.ofTables(us, "orders", ch, "orders_us_current"));
  }

  @Test
  void theStandaloneRefusesSourcesThatItCouldNotTellApartOrWouldNotRead() {
    create(HostKind.STANDALONE);
    ofUs.source.put("topic.prefix", eu.name());
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains("both have the topic.prefix " + eu.name());

    ofUs.source.put("topic.prefix", "unread");
    pipeline.launch();
    assertThat(pipeline.awaitFailure())
        .contains("reads no topic of source " + us.name(), "topics.regex");
  }
}
