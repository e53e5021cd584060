package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.compare.Comparison;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Debezium's own connector, with the ready settings, as the source. */
class StockDebeziumIT extends ClusterTestBase {
  private static final String SOME_ROWS =
      """
      INSERT INTO report
      SELECT g, NULL, (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 300) i), g / 8.0,
        '2024-02-29 12:00:00.123456+02', '1 month 2 days', gen_random_uuid(), ARRAY[g, NULL], '10.0.0.1'
      FROM generate_series(%d, %d) g""";

  private Map<String, String> stock;

  @BeforeEach
  void createTable() {
    pg.execute(
        """
        CREATE TABLE report (id int PRIMARY KEY, v text DEFAULT 'default', large text,
          price numeric(10,3), at timestamptz, span interval, ref uuid, list int[], host inet)""",
        SOME_ROWS.formatted(1, 10));
    stock = ConnectorConfigs.source("debezium-postgres", pg);
  }

  @Test
  void runsInTheClusterAsItsOwnRelease() {
    assertFollows(this::launchInCluster, this::awaitEqualInCluster);

    assertThat(KafkaTopics.read(topic("report"), 1).get(0).value())
        .contains("\"version\":\"" + SharedCluster.STOCK_DEBEZIUM + "\"");
  }

  @Test
  void runsFlattenedInTheCluster() {
    stock.put("transforms", "flat");
    stock.put("transforms.flat.type", "io.debezium.transforms.ExtractNewRecordState");
    stock.put("transforms.flat.delete.tombstone.handling.mode", "rewrite-with-tombstone");
    stock.put("transforms.flat.replace.null.with.default", "false");
    launchInCluster();
    awaitEqualInCluster();
    change();
    awaitEqualInCluster();
  }

  @Test
  void runsInTheStandaloneJar() {
    // The jar must supply the other settings of the ready file.
    List.of("connector.class", "plugin.name", "publication.autocreate.mode", "table.include.list")
        .forEach(key -> settings.source.put(key, stock.get(key)));
    try (PipelineUnderTest jar = new StandalonePipeline(settings)) {
      Runnable equal = () -> jar.awaitEqual(Comparison.ofTable(pg, ch, "report"));
      assertFollows(jar::launch, equal);

      jar.stop();
      pg.execute("UPDATE report SET v = 'while it was stopped'");
      jar.launch();
      equal.run();
      assertThat(jar.log()).contains("Debezium's own connector misses changes");
      assertThat(jar.succeed("check")).contains("Debezium's own connector misses changes");

      pg.execute("UPDATE report SET price = 'NaN'");
      assertThat(jar.awaitFailure()).contains("price");
      assertThat(ch.number("SELECT count() FROM report_current WHERE price IS NULL")).isZero();
      settings.source.put("column.blacklist", "public.report.v");
      settings.source.put("skipped.operations", "t");
      settings.sink.put("transforms", "flat");
      settings.sink.put("transforms.flat.type", "io.debezium.transforms.ExtractNewRecordState");
      jar.launch();
      assertThat(jar.awaitFailure()).contains("Did you mean column.exclude.list?");
      try (var check = jar.command("check")) {
        assertThat(check.awaitExit()).isOne();
        assertThat(check.output())
            .contains(
                "column.blacklist", "Unless skipped.operations is none", "flattens its records");
      }
    }
  }

  private void assertFollows(Runnable launch, Runnable awaitEqual) {
    launch.run();
    awaitEqual.run();
    change();
    awaitEqual.run();
    pg.execute("TRUNCATE report", SOME_ROWS.formatted(21, 22));
    awaitEqual.run();
  }

  private void change() {
    pg.execute(
        SOME_ROWS.formatted(11, 12),
        "UPDATE report SET v = 'new' WHERE id < 3",
        "DELETE FROM report WHERE id = 5",
        "UPDATE report SET id = -id, large = 'small' WHERE id = 6");
  }

  private void launchInCluster() {
    rest.put(pipeline.source(), stock);
    rest.put(pipeline.sink(), ConnectorConfigs.sink(pg, ch));
  }

  private void awaitEqualInCluster() {
    pipeline.awaitEqual(Comparison.ofTable(pg, ch, "report"));
  }
}
