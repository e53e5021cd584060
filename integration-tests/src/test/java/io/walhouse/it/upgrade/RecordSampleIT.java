package io.walhouse.it.upgrade;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Writes the samples of a release, which {@code walhouse.sample} names. */
@EnabledIfSystemProperty(named = "walhouse.sample", matches = ".+")
@Tag(HostKind.BOTH)
class RecordSampleIT {
  @OnEachHost
  void record(HostKind host) throws IOException {
    String name = "sample_" + host.name().toLowerCase(Locale.ROOT);
    try (var postgres = PostgresServer.start()) {
      PipelineSettings settings = StoredSample.createDatabases(name, postgres);
      try (PipelineUnderTest pipeline = host.create(settings)) {
        live(settings, pipeline);
        ConnectPipeline connect = pipeline instanceof ConnectPipeline cluster ? cluster : null;
        var sample =
            new StoredSample(
                name,
                settings.postgres.number("SELECT pg_current_wal_insert_lsn() - '0/0'"),
                SampleRenumbering.read(settings.postgres),
                tables(settings.clickHouse),
                connect == null ? List.of() : offsets(connect.source()).toList(),
                connect == null
                    ? List.of()
                    : offsets(connect.sink())
                        .map(RecordSampleIT::unread)
                        .sorted(comparing(StoredSample.Topic::name))
                        .toList());
        Path file = StoredSample.file(System.getProperty("walhouse.sample"), host);
        Files.createDirectories(file.getParent());
        write(sample, file);
        assertThat(file)
            .content()
            .doesNotContain(System.getProperty("user.dir"), postgres.password());
      }
    }
  }

  private static void live(PipelineSettings settings, PipelineUnderTest pipeline) {
    PostgresDatabase pg = settings.postgres;
    pg.execute(StoredSample.text("1-copied.sql"));
    pipeline.start();
    awaitJobs(
        pipeline,
        jobs -> jobs.size() == 8 && jobs.valueStream().allMatch(RecordSampleIT::isCompleted));
    pg.execute(StoredSample.text("2-streamed.sql"));
    pipeline.awaitEqual(Comparison.ofTable(pg, settings.clickHouse, "orders"));
    pipeline.stop();

    settings.source.put("snapshot.max.rows.per.second", "2");
    pipeline.start();
    pipeline.succeed("backfill", "stock", "--batch-size", "2");
    JsonNode job = awaitJobs(pipeline, jobs -> jobs.at("/0/processed_rows").asInt() > 0).get(0);
    pipeline.succeed("backfill", "--pause", job.path("id").asText());
    pipeline.succeed("verify", "orders");

    if (pipeline instanceof ConnectPipeline connect) {
      SharedCluster.worker().rest().stop(connect.sink());
    }
    pg.execute(StoredSample.text("3-queued.sql"));
    String end = pg.value("SELECT pg_logical_emit_message(true, 'sample', '')");
    pipeline.succeed("backfill", "eu", "--wait");
    Waits.await("the slot")
        .until(
            () ->
                pg.number(
                        "SELECT count(*) FROM pg_replication_slots WHERE confirmed_flush_lsn >= '"
                            + end
                            + "'")
                    > 0);
    pipeline.stop();
  }

  private static boolean isCompleted(JsonNode job) {
    return job.path("status").asText().equals("completed");
  }

  private static JsonNode awaitJobs(PipelineUnderTest pipeline, Predicate<JsonNode> condition) {
    return Waits.await("the backfills").until(() -> StoredSample.jobs(pipeline), condition);
  }

  private static List<StoredSample.Table> tables(ClickHouseDatabase ch) {
    return ch
        .query(
            "SELECT name, create_table_query, engine FROM system.tables WHERE database = currentDatabase() ORDER BY engine = 'View', name",
            Map.of("show_table_uuid_in_table_create_query_if_not_nil", "1"))
        .stream()
        .map(
            table ->
                new StoredSample.Table(
                    table.get(0),
                    table.get(1),
                    table.get(2).equals("View") ? List.of() : rows(ch, table.get(0))))
        .toList();
  }

  private static List<JsonNode> rows(ClickHouseDatabase ch, String table) {
    return ch
        .query(
            "SELECT formatRowNoNewline('JSONEachRow', *) FROM "
                + table
                + (table.startsWith("_walhouse") ? " FINAL" : ""),
            Map.of(
                "output_format_json_quote_64bit_integers",
                "1",
                "output_format_json_quote_decimals",
                "1",
                "date_time_output_format",
                "simple"))
        .stream()
        .map(row -> StoredSample.parse(row.get(0)))
        .toList();
  }

  private static Stream<JsonNode> offsets(String connector) {
    return SharedCluster.worker()
        .rest()
        .get("/connectors/" + connector + "/offsets")
        .path("offsets")
        .valueStream();
  }

  private static StoredSample.Topic unread(JsonNode committed) {
    return SampleTopics.read(
        committed.at("/partition/kafka_topic").asText(),
        committed.at("/offset/kafka_offset").asLong());
  }

  /** One row or record to a line. */
  private static void write(StoredSample sample, Path file) throws IOException {
    var layout =
        new DefaultPrettyPrinter()
            .withObjectIndenter(null)
            .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE);
    Files.writeString(file, StoredSample.JSON.writer(layout).writeValueAsString(sample) + "\n");
  }
}
