package io.walhouse.it.sources;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Two databases have the same tables, with the same keys. */
class SharedTablesIT extends TwoSourcesTestBase {
  @OnEachHost
  void withoutAMapperTheyShareEachDestination(HostKind host) {
    onBoth(
        "CREATE TABLE visits (page text, n int)",
        "ALTER TABLE visits REPLICA IDENTITY FULL",
        "INSERT INTO visits VALUES ('/', 1), ('/', 1), ('@', 2)");
    createCustomers();
    create(host);
    pipeline.start();
    live(
        "name LIKE '@%'",
        () -> {
          assertThat(ch.number("SELECT uniqExact(_source) FROM customers")).isEqualTo(2);
          us.execute("DELETE FROM visits WHERE page = '/'");
          pipeline.succeed("backfill", "visits", "--wait");
          pipeline.awaitEqual(
              Comparison.ofQueries(
                  eu,
                  "SELECT * FROM visits UNION ALL VALUES ('us', 2)",
                  ch,
                  "SELECT * FROM visits_current"));
        });
  }

  @OnEachHost
  void aConstantInTheSortingKeyTellsThemApart(HostKind host) {
    createCustomers();
    ch.execute(
        """
    CREATE TABLE customers (region String, id Int32, name Nullable(String), _version UInt128, _deleted UInt8)
    ENGINE = ReplacingMergeTree(_version, _deleted) ORDER BY (region, id)""");
    for (PipelineSettings source : ofEu.sources()) {
      source.mapper =
          """
    {"data": [{"source_table": "customers", "dest_table": "customers",
               "remap": {"region": "@", "id": "{id}", "name": "{name}"}}]}"""
              .replace("@", region(source));
    }
    create(host);
    ofEu.sink.remove("shared.sources");
    pipeline.start();
    live("region = '@'", () -> {});
  }

  @Test
  void checkSeesBeforeTheFirstStartThatTwoTablesCannotShare() {
    createCustomers();
    create(HostKind.STANDALONE);
    pipeline.succeed("check");
    ofEu.sink.put("shared.sources", "");
    assertThat(fail(1, "check")).contains("shared.sources=" + eu.name() + "," + us.name());
    ofEu.sink.clear();
    us.execute("ALTER TABLE customers RENAME name TO title");
    assertThat(fail(1, "check")).contains("different columns", "dest_table");
  }

  private void createCustomers() {
    onBoth(
        "CREATE TABLE customers (id int PRIMARY KEY, name text)",
        "INSERT INTO customers SELECT g, '@ ' || g FROM generate_series(1, 20) g");
  }

  /**
   * Whatever happens to one source's rows, the other's stay. {@code owned} finds a source's rows.
   */
  private void live(String owned, Runnable more) {
    awaitEqual(owned);
    pipeline.succeed("backfill", "--wait");
    onBoth("UPDATE customers SET name = '@ changed' WHERE id = 1");
    eu.execute("DELETE FROM customers WHERE id = 2");
    us.execute("DELETE FROM customers WHERE id = 3", "UPDATE customers SET id = 30 WHERE id = 4");
    awaitEqual(owned);
    more.run();

    for (PipelineSettings source : ofEu.sources()) {
      pipeline.succeed(
          "backfill", "customers", "--connector", pipeline.connector(source), "--wait");
      awaitEqual(owned);
      source.postgres.execute(
          "TRUNCATE customers",
          "INSERT INTO customers SELECT g, '"
              + region(source)
              + " anew' FROM generate_series(5, 9) g");
      awaitEqual(owned);
    }
    resyncUs(owned);
    verify(owned);
  }

  /** The new epoch outranks every row of the other source. */
  private void resyncUs(String owned) {
    pipeline.stop();
    Waits.await("dropping the slot")
        .ignoreExceptions()
        .untilAsserted(() -> us.execute("SELECT pg_drop_replication_slot('" + us.name() + "')"));
    us.execute("DELETE FROM customers WHERE id = 5");
    pipeline.succeed("resync", "--connector", pipeline.connector(ofUs));
    pipeline.start();
    pipeline.succeed("backfill", "--wait");
    onBoth("UPDATE customers SET name = '@ after the resync' WHERE id = 6");
    awaitEqual(owned);
  }

  private void verify(String owned) {
    assertThat(pipeline.succeed("check")).doesNotContain("PROBLEM");
    assertThat(pipeline.succeed("verify", "customers"))
        .containsPattern("(?s)equal, . rows.*equal, . rows")
        .doesNotContain("It keeps");
    ch.execute(
        "INSERT INTO customers SELECT * REPLACE (99 AS id) FROM (SELECT * FROM customers FINAL WHERE id = 7 AND "
            + owned.replace("@", "eu")
            + ")");
    try (var writer =
        BackgroundWriter.repeating(
            eu, "UPDATE customers SET name = name WHERE id = 9", Duration.ofMillis(200))) {
      assertThat(pipeline.succeed("verify", "customers", "--repair"))
          .containsPattern(pipeline.connector(ofEu) + ":customers .*: repaired.* 1 extra")
          .containsPattern(pipeline.connector(ofUs) + ":customers .*: equal");
      writer.assertRunning();
    }
    awaitEqual(owned);
  }

  /** A later row of each source shows that the sink has applied all before it. */
  private void awaitEqual(String owned) {
    onBoth(
        "INSERT INTO customers SELECT 100, '@ ' || random() ON CONFLICT (id) DO UPDATE SET name = excluded.name");
    for (int pass = 0; pass < 2; pass++) {
      for (PipelineSettings source : ofEu.sources()) {
        pipeline.awaitEqual(
            Comparison.ofQueries(
                source.postgres,
                "SELECT * FROM customers",
                ch,
                "SELECT id, name FROM customers_current WHERE "
                    + owned.replace("@", region(source))));
      }
    }
  }

  private void onBoth(String... statements) {
    for (PipelineSettings source : ofEu.sources()) {
      source.postgres.execute(
          Stream.of(statements)
              .map(sql -> sql.replace("@", region(source)))
              .toArray(String[]::new));
    }
  }
}
