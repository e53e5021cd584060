package io.walhouse.it.behaviour;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The base of the suite that runs under every host: two new databases and a stopped pipeline. */
@ParameterizedClass
@MethodSource("io.walhouse.it.support.HostKind#selected")
abstract class BehaviourTestBase {
  static final int POSTGRES = SharedServers.POSTGRES.majorVersion();

  /** SQL for a new text that does not compress, so that Postgres stores it out of line. */
  static final String LARGE =
      "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 300))";

  @Parameter HostKind host;

  PostgresDatabase pg;
  ClickHouseDatabase ch;
  PipelineSettings settings;
  PipelineUnderTest pipeline;

  @BeforeEach
  void createPipeline() {
    connect(SharedServers.POSTGRES.createDatabase(), SharedServers.CLICKHOUSE.createDatabase());
  }

  /** Replaces both databases, before the first start. */
  void use(PostgresDatabase source, ClickHouseDatabase target) {
    removePipeline();
    connect(source, target);
  }

  private void connect(PostgresDatabase source, ClickHouseDatabase target) {
    pg = source;
    ch = target;
    settings = new PipelineSettings(pg, ch);
    pipeline = host.create(settings);
  }

  @AfterEach
  void removePipeline() {
    pipeline.close();
    pg.close();
    ch.close();
  }

  /** Waits until each table's view holds exactly its values. */
  void awaitEqual(String... tables) {
    for (String table : tables) {
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, table));
    }
  }

  void awaitEqual(List<String> tables) {
    awaitEqual(tables.toArray(String[]::new));
  }

  /** Waits until two queries give the same values. */
  void awaitSame(String inPostgres, String inClickHouse) {
    pipeline.awaitEqual(Comparison.ofQueries(pg, inPostgres, ch, inClickHouse));
  }

  /**
   * Starts the pipeline and waits for the copy. If each table has a row, what follows is streamed.
   */
  void startAndAwait(String... tables) {
    pipeline.start();
    awaitEqual(tables);
  }

  /** Runs statements in which {@code @} stands for each of the tables in turn. */
  void onEach(List<String> tables, String... statements) {
    pg.execute(
        tables.stream()
            .flatMap(table -> Stream.of(statements).map(sql -> sql.replace("@", table)))
            .toArray(String[]::new));
  }

  /** The mapper's entries, with single quotes for double ones. */
  static String mapper(String... entries) {
    return ("{'data': [" + String.join(",", entries) + "]}").replace('\'', '"');
  }

  void mapOnTheSink(String mapper) {
    settings.sink.put("transforms", "mapper");
    settings.sink.put("transforms.mapper.type", "io.walhouse.transforms.ApplyMapper");
    settings.sink.put("transforms.mapper.mapper.json", mapper);
  }

  /** The columns of a ClickHouse table or view, each as its name and type. */
  List<String> columns(String table) {
    return ch.query("DESCRIBE " + table).stream()
        .map(row -> row.get(0) + " " + row.get(1))
        .toList();
  }

  /** Waits until all backfills are done, one of them of this table, and lists the table of each. */
  List<String> awaitBackfills(String table) {
    return Waits.await("the end of the backfills")
        .pollInterval(Duration.ofMillis(500))
        .until(
            pipeline::backfills,
            jobs ->
                jobs.stream().allMatch(job -> job.status().equals("completed"))
                    && jobs.stream().anyMatch(job -> job.table().equals(table)))
        .stream()
        .map(PipelineUnderTest.Job::table)
        .toList();
  }
}
