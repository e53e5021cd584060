package io.walhouse.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ValueKind;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.BackfillJobs;
import io.walhouse.source.state.ProducedLinks;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.state.TableFingerprint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The offset of a large database, with a finished backfill and a link for each table. */
class OffsetSizeTest {

  private static final int TABLES = Integer.getInteger("walhouse.offset.tables", 1_000);
  private static final int COLUMNS = 12;
  private static final List<Map.Entry<Integer, ValueKind>> TYPES =
      List.of(
          Map.entry(20, ValueKind.INT64),
          Map.entry(23, ValueKind.INT32),
          Map.entry(25, ValueKind.TEXT),
          Map.entry(16, ValueKind.BOOLEAN),
          Map.entry(1184, ValueKind.TIMESTAMPTZ),
          Map.entry(3802, ValueKind.JSON));

  private final Random random = new Random(1);

  /** The designs of tables repeat where each tenant has its own. */
  @ParameterizedTest
  @CsvSource({"50, 75", "1000000, 170"})
  void aTableTakesFewBytesAndAllOfItSurvives(int designs, int mostBytesForEach) {
    SourceOffset offset = offset(TABLES, designs);

    System.out.printf(
        "%d tables of %d designs: %d bytes%n", TABLES, Math.min(designs, TABLES), offset.bytes());
    assertThat(offset.bytes()).isLessThan(TABLES * mostBytesForEach);
    SourceOffset read = SourceOffset.read(new HashMap<>(offset), null);
    assertThat(read.state().equals(offset.state())).isTrue();
    assertThat(read.links()).isEqualTo(offset.links());
  }

  @Test
  void backfillsAndTablesThatComeAndGoLeaveLittleBehind() {
    SourceOffset offset = offset(10, 10);
    BackfillJobs jobs = offset.state().jobs();
    TableFingerprint table = offset.state().tables().values().iterator().next();
    TopicNames topics = new TopicNames();
    String suffixed = topics.of("pg.a_b").equals("pg.a_b") ? topics.of("pg.a.b") : "";
    for (int i = 0; i < 5_000; i++) {
      jobs = jobs.request(1, table, 0);
      jobs = jobs.update(jobs.lastId(), this::finished);
      var unused = topics.of("pg.public.import_" + Long.toHexString(random.nextLong()));
    }

    assertThat(
            offset
                .with(offset.state().with(jobs))
                .with(new ProducedLinks(1, Map.of(), topics.taken()))
                .bytes())
        .isLessThan(45_000);
    TopicNames restarted = new TopicNames();
    topics.taken().forEach(restarted::of);
    assertThat(restarted.of("pg.a.b")).isEqualTo(suffixed).startsWith("pg.a.b-");
  }

  @Test
  void repairsReadWholeTablesOnceTheirKeysWouldFillTheOffset() {
    ReplicationState state = offset(1, 1).state();
    TableFingerprint table = state.tables().values().iterator().next();
    List<List<String>> keys = List.of(List.of("k".repeat(60_000)));
    BackfillJobs jobs = state.jobs();
    for (long oid = 1; oid <= 6; oid++) {
      jobs = jobs.repair(oid, table, keys);
    }

    assertThat(jobs.all())
        .filteredOn(job -> job.status().isActive())
        .extracting(BackfillJob::isWhole)
        .containsExactly(false, false, false, false, true, true);
    assertThat(jobs.requireRows(7, table, keys)).isEmpty();
  }

  @Test
  void anOffsetBeyondTheLimitIsRefusedAsSoonAsTheTablesGrow() {
    OffsetSizeLimit limit = new OffsetSizeLimit(10_000);
    limit.check(offset(2, 2));

    assertThatThrownBy(() -> limit.check(offset(100, 100)))
        .hasMessageContainingAll("for 100 tables", "max.offset.bytes allows 10000");
  }

  private SourceOffset offset(int count, int designs) {
    Map<Long, TableFingerprint> tables = new HashMap<>();
    Map<Long, RecordLink.Position> links = new HashMap<>();
    List<BackfillJob> jobs = new ArrayList<>();
    TopicNames topics = new TopicNames();
    ReplicationState fresh = ReplicationState.fresh("system", 1, "boot");
    long oid = 16_384;
    for (int i = 0; i < count; i++) {
      oid += 5 + random.nextInt(8);
      TableFingerprint table = table(oid, i / designs, new Random(31L * (i % designs) * 1_000_003));
      tables.put(oid, table);
      links.put(oid, new RecordLink.Position(1_800_000_000_000L, random.nextInt(1_000_000)));
      var unused = topics.of("pg." + table.name());
      BackfillJob job = new BackfillJobs(i, List.of()).require(oid, table, List.of()).all().get(0);
      jobs.add(finished(job));
    }
    return new SourceOffset(1, fresh.with(tables, List.of()).with(new BackfillJobs(count, jobs)))
        .with(new ProducedLinks(1, links, topics.taken()));
  }

  private BackfillJob finished(BackfillJob job) {
    long rows = random.nextInt(1 << random.nextInt(20));
    long marker = 1_000_000L * job.id() + random.nextInt(100_000);
    return job.with(
        BackfillJob.Status.COMPLETED, new BackfillJob.Progress(marker, rows, rows), null);
  }

  /** Names are two of 200 words, so that few occur twice unless their design does. */
  private static TableFingerprint table(long oid, int tenant, Random design) {
    String name = "t" + tenant + "_" + word(design) + "_" + word(design);
    Map<String, Attribute> columns = new LinkedHashMap<>();
    while (columns.size() < COLUMNS) {
      String column = columns.isEmpty() ? "id" : word(design) + "_" + word(design);
      Map.Entry<Integer, ValueKind> type =
          TYPES.get(columns.isEmpty() ? 0 : design.nextInt(TYPES.size()));
      columns.putIfAbsent(
          column,
          SourceFixtures.column(columns.size() + 1, column, type.getKey(), type.getValue(), null));
    }
    var part =
        new PublishedTable.Part(
            oid, oid, oid + 3, "16390/:" + (500_000 + oid / 8) + ":0", "734", true, null);
    return SourceFixtures.captured(
            SourceFixtures.table(oid, name, List.copyOf(columns.values()), COLUMNS, part))
        .fingerprint();
  }

  private static String word(Random design) {
    return Long.toString(
        Math.floorMod(new Random(design.nextInt(200)).nextLong(), 2_000_000_000L), 36);
  }
}
