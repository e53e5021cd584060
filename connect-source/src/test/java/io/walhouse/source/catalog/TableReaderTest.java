package io.walhouse.source.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.source.SourceFixtures;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Reads through {@link KeyRangeQuery}, from a real server. */
class TableReaderTest {
  private static final PostgresServer SERVER = PostgresServer.start(Map.of("autovacuum", "off"));
  private static final Pattern BUFFERS = Pattern.compile("(?:hit|read)=(\\d+)");

  private final PostgresDatabase database = SERVER.createDatabase();
  private final SessionFactory sessions = extra -> database.connect();
  private final BlockingReadCanceller canceller = new BlockingReadCanceller(sessions);
  private final TableReader reader = new TableReader(sessions, canceller);

  @AfterEach
  void disconnect() {
    reader.close();
    canceller.close();
  }

  @AfterAll
  static void stop() {
    SERVER.close();
  }

  /** Publishes the one table that the statements create. */
  private PublishedTable create(String... statements) {
    database.execute(statements);
    CatalogWatcher.createPublication(reader.session(), SourceFixtures.RULES);
    return new CatalogWatcher(reader.session(), SourceFixtures.RULES)
        .poll(new CatalogWatcher.Remembered(Map.of(), Set.of(), Map.of()))
        .orElseThrow()
        .tables()
        .get(0);
  }

  private List<List<String>> read(PublishedTable table, String select) {
    List<List<String>> all = new ArrayList<>();
    reader
        .reads()
        .add(
            table,
            select,
            rows ->
                Stream.generate(rows::nextTexts).takeWhile(row -> !row.isEmpty()).forEach(all::add))
        .run();
    return all;
  }

  private long buffers(PublishedTable table, String select) {
    String top =
        read(table, "EXPLAIN (ANALYZE, BUFFERS) " + select).stream()
            .map(line -> line.get(0))
            .filter(line -> line.contains("Buffers:"))
            .findFirst()
            .orElseThrow();
    return BUFFERS.matcher(top).results().mapToLong(found -> Long.parseLong(found.group(1))).sum();
  }

  @Test
  void aChunkReadsOnlyItsOwnPartOfATenant() {
    PublishedTable table =
        create(
            "CREATE TABLE t (tenant int, id int, v text, PRIMARY KEY (tenant, id))",
            "INSERT INTO t SELECT tenant, id, 'v' FROM generate_series(1, 2) tenant, generate_series(1, 100000) id",
            "ANALYZE t");
    KeyRangeQuery all = KeyRangeQuery.unfiltered(table);
    if (SERVER.majorVersion() < 18) {
      assertThat(
              buffers(
                  table,
                  "SELECT v FROM t WHERE (tenant, id) >= (1, 50000) AND (tenant, id) < (1, 51000)"))
          .isGreaterThan(120);
    }
    for (String select :
        List.of(
            all.atOrAbove(List.of("1", "50000")).below(List.of("1", "51000")).select("v"),
            all.atOrAbove(List.of("1", "99500")).below(List.of("2", "500")).select("v"),
            all.below(List.of("2", "50000")).selectKeyAfter(999, KeyRangeQuery.Order.DESC),
            all.below(List.of("2", "500")).selectKeyAfter(999, KeyRangeQuery.Order.DESC),
            all.where("tenant > 0").above(List.of("1", "50000")).selectFirst("v", 1000),
            all.where("tenant = 1").above(List.of("1", "50000")).selectFirst("v", 1000))) {
      assertThat(buffers(table, select)).as(select).isLessThan(40);
    }
  }

  /** The first two columns each have equal values with different texts. */
  @Test
  void rangesOfExtensionTypesInAnotherSchemaFollowTheOrderOfTheIndex() {
    PublishedTable table =
        create(
            "CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA extensions; CREATE EXTENSION ltree SCHEMA extensions",
            "CREATE TABLE t (name extensions.citext, n numeric, path extensions.ltree, PRIMARY KEY (name, n, path))",
            """
        INSERT INTO t SELECT CASE WHEN g % 2 = 0 THEN upper(name) ELSE name END, round(n, g % 3), ('a.' || g)::extensions.ltree
        FROM unnest('{a,b,c}'::text[]) name, generate_series(1, 3) n, generate_series(8, 11) g
        """);
    String columns = "name, n, path";
    List<List<String>> sorted = database.query("SELECT name, n, path FROM t ORDER BY 1, 2, 3");
    KeyRangeQuery all = KeyRangeQuery.unfiltered(table);
    var random = new Random(1);
    for (int from = 0; from < sorted.size(); from++) {
      List<String> lower = sorted.get(from);
      int to = random.nextInt(from, sorted.size());
      KeyRangeQuery range = all.atOrAbove(lower).below(sorted.get(to));
      assertThat(read(table, range.select(columns)))
          .containsExactlyInAnyOrderElementsOf(sorted.subList(from, to));
      assertThat(read(table, range.selectByPlace(columns))).hasSize(to - from);
      assertThat(read(table, all.above(lower).selectFirst(columns, 99)))
          .isEqualTo(sorted.subList(from + 1, sorted.size()));
      assertThat(reader.first(table, all.below(lower).selectKeyAfter(5, KeyRangeQuery.Order.DESC)))
          .isEqualTo(from < 6 ? List.of() : sorted.get(from - 6));
      assertThat(read(table, all.whereKeyIn(List.of(lower)).select(columns)))
          .containsExactly(lower);
    }
  }

  @Test
  void aReadWaitsForTheTransactionsThatItMustSee() throws Exception {
    PublishedTable table =
        create("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
    try (PostgresSession writer = sessions.open(Duration.ZERO)) {
      int xid =
          Integer.parseInt(writer.text("BEGIN; INSERT INTO t VALUES (2); SELECT txid_current()"));
      List<String> counts = new ArrayList<>();
      var read =
          CompletableFuture.runAsync(
              () ->
                  reader
                      .reads(xid)
                      .add(table, "SELECT count(*) FROM t", rows -> counts.addAll(rows.nextTexts()))
                      .run());
      Waits.await("the wait")
          .until(
              () ->
                  !database
                      .query(
                          "SELECT 1 FROM pg_stat_activity WHERE query = 'SELECT txid_current_snapshot()'")
                      .isEmpty());
      writer.execute("COMMIT");
      read.get();
      assertThat(counts).containsExactly("2");
    }
  }

  @Test
  void onlyAPartitionThatNeverHadARowCountsAsUnwritten() {
    assumeTrue(SERVER.majorVersion() >= 14);
    database.execute(
        "CREATE TABLE fresh (id int); CREATE TABLE filled (id int); CREATE TABLE vacuumed (id int); CREATE TABLE truncated (id int)",
        "INSERT INTO filled VALUES (1); INSERT INTO vacuumed VALUES (1); INSERT INTO truncated VALUES (1)",
        "DELETE FROM vacuumed",
        "VACUUM vacuumed",
        "TRUNCATE truncated");
    var unwritten = new UnwrittenPartitions(reader.session());
    Predicate<String> isUnwritten =
        name -> unwritten.test(List.of(database.number("SELECT '" + name + "'::regclass::oid")));
    assertThat(Stream.of("fresh", "filled", "vacuumed", "truncated").filter(isUnwritten))
        .containsExactly("fresh");
    try (PostgresSession locker = sessions.open(Duration.ZERO)) {
      locker.execute("BEGIN; LOCK fresh");
      assertThat(isUnwritten.test("fresh")).isFalse();
    }
  }
}
