package io.walhouse.it.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CheckIT {

  /** The grants that the manual lists. */
  private static final String USERS =
      """
      <least><password>pw</password><grants>
        <query>GRANT SELECT, INSERT, ALTER, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW ON analytics.*</query>
        <query>GRANT SELECT ON system.processes</query>
        <query>GRANT TABLE ENGINE ON ReplacingMergeTree</query>
        <query>GRANT TABLE ENGINE ON MergeTree</query>
      </grants></least>
      <reader><password>pw</password><grants><query>GRANT SELECT ON analytics.*</query></grants></reader>
      """;

  @Test
  void countsOnTheGeneratedColumnsThatANewPublicationWillSend() {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 18 needs Docker or micromamba");
    try (var postgres = PostgresServer.start(18, Map.of());
        var target = SharedServers.CLICKHOUSE.createDatabase()) {
      var source = postgres.createDatabase();
      source.execute(
          "CREATE TABLE t (n int, twice int GENERATED ALWAYS AS (2 * n) STORED)",
          "ALTER TABLE t REPLICA IDENTITY FULL");
      try (var check =
          WalhouseProcess.start(WalhouseProcess.environment(source, target), "check")) {
        assertThat(check.awaitExit()).as(check::output).isZero();
        assertThat(check.output())
            .contains("ADD TABLE")
            .doesNotContain("no usable replica identity");
      }
    }
  }

  @Test
  void namesEveryProblemAtOnceAndItsSqlLeadsToAPipelineWithTheLeastPrivileges() {
    String strict =
        "<access_control_improvements><select_from_system_db_requires_grant>true</select_from_system_db_requires_grant></access_control_improvements>";
    try (ClickHouseServer clickHouse = ClickHouseServer.start(strict, USERS);
        PostgresDatabase pg = SharedServers.POSTGRES.createDatabase()) {
      clickHouse.database("system").execute("CREATE DATABASE analytics");
      ClickHouseDatabase ch = clickHouse.database("analytics");
      String role = pg.name();
      pg.execute(
          "CREATE ROLE " + role + " LOGIN PASSWORD 'pw'",
          "CREATE SCHEMA shop; CREATE TABLE shop.orders (id int PRIMARY KEY, v text); INSERT INTO shop.orders VALUES (1, 'a'), (2, 'b')",
          "CREATE TABLE guarded (id int PRIMARY KEY); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; INSERT INTO guarded VALUES (1), (2)",
          "CREATE TABLE heap (v int); GRANT SELECT ON heap TO " + role);
      ch.execute(
          "CREATE TABLE guarded (id Int32, sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY id");
      PipelineSettings settings = new PipelineSettings(pg, ch);
      settings.source.putAll(Map.of("database.user", role, "database.password", "pw"));
      settings.sink.putAll(Map.of("clickhouse.user", "reader", "clickhouse.password", "pw"));
      String entries =
          "{\"source_table\": \"shop.orders\"}, {\"source_table\": \"guarded\"}, {\"source_table\": \"heap\"}";
      settings.mapper =
          "{\"data\": ["
              + entries
              + ", {\"source_table\": \"ordres\"}, {\"source_table\": \"nothing\"}]}";

      String first = check(settings, 1);
      assertThat(first)
          .contains(
              "may not replicate",
              "does not exist, and Walhouse may not create it",
              "no usable replica identity",
              "may not use schema shop",
              "no permission to read table shop.orders",
              "row-level security",
              "no table ordres",
              "no table nothing",
              "CollapsingMergeTree",
              "GRANT INSERT, CREATE TABLE, CREATE VIEW, DROP VIEW ON `analytics`.* TO `reader`;",
              "GRANT SELECT ON system.processes",
              "GRANT TABLE ENGINE ON ReplacingMergeTree");

      settings.mapper = "{\"data\": [" + entries + "]}";
      settings.sink.put("clickhouse.user", "least");
      ch.execute("DROP TABLE guarded");
      runScript(settings);
      assertThat(check(settings, 0)).doesNotContain("GRANT");

      try (PipelineUnderTest pipeline = new StandalonePipeline(settings)) {
        pipeline.start();
        Comparison orders = Comparison.ofTables(pg, "shop.orders", ch, "shop_orders_current");
        pipeline.awaitEqual(orders);
        pg.execute(
            "TRUNCATE shop.orders",
            "INSERT INTO shop.orders VALUES (3, 'c')",
            "ALTER TABLE shop.orders ADD n int DEFAULT 7, DROP v, ALTER id TYPE bigint");
        Waits.await("the new column")
            .until(
                () ->
                    ch.query(
                                "SELECT 1 FROM system.columns WHERE table = 'shop_orders_current' AND name = 'n'")
                            .size()
                        == 1);
        pipeline.awaitEqual(orders);
        expect(pipeline.command("backfill", "--wait"), 0);
        // Row 2 stays: a table that has lost all its rows is backfilled without a repair.
        ch.execute("INSERT INTO guarded (id) VALUES (9)", "DELETE FROM guarded WHERE id = 1");
        assertThat(expect(pipeline.command("verify", "guarded", "--repair"), 0))
            .contains(
                "guarded -> analytics.guarded: repaired, 2 rows; 1 missing, 1 extra, 0 differing",
                "missing    id=1",
                "extra      id=9");
        Comparison.ofTable(pg, ch, "guarded").assertEqual();
      }
    }
  }

  @Test
  void isNotReadyWithAnEmptyPublicationOrOneThatRejectsTheApplicationsWrites() {
    assumeTrue(SharedServers.POSTGRES.majorVersion() >= 15);
    try (PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
        ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase()) {
      pg.execute(
          "CREATE PUBLICATION " + pg.name(),
          "CREATE TABLE filtered (id int PRIMARY KEY, v int); CREATE TABLE listed (id int PRIMARY KEY, v int, w int)",
          "CREATE TABLE parted (id int PRIMARY KEY, v int) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parted DEFAULT",
          "CREATE TABLE bare (v int); CREATE TABLE price (id int PRIMARY KEY); CREATE TABLE price_current (id int PRIMARY KEY)");
      PipelineSettings settings = new PipelineSettings(pg, ch);
      assertThat(check(settings, 1, "--sql"))
          .contains("No table would be replicated", "ADD TABLE ONLY \"public\".\"part\";")
          .doesNotContain("bare");

      pg.execute(
          "ALTER PUBLICATION %s SET (publish_via_partition_root)".formatted(pg.name()),
          "ALTER PUBLICATION %s ADD TABLE filtered WHERE (v > 0), listed (v), parted WHERE (v > 0), bare, price, price_current"
              .formatted(pg.name()));
      ch.execute(
          "CREATE TABLE filtered (id Int32, v Int32, _version UInt64, _is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, _is_deleted) ORDER BY id");
      assertThat(check(settings, 1))
          .startsWith("PROBLEM")
          .contains(
              "on public.filtered, because its row filter",
              "on public.part, because its row filter",
              "on public.listed, because its column list",
              "on public.bare, because",
              "price_current for its view",
              "Column v of public.filtered may be NULL");

      pg.execute("DROP TABLE price_current; ALTER TABLE filtered ALTER v SET NOT NULL");
      runScript(settings);
      assertThat(check(settings, 0)).contains("Ready");
      List.of("filtered", "listed", "parted")
          .forEach(
              table ->
                  pg.execute(
                      "INSERT INTO %1$s VALUES (1, 1); UPDATE %1$s SET v = 2".formatted(table)));
    }
  }

  @Test
  void changesNothingPrintsTheDdlOfAStartAndSeesAGap() {
    try (PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
        ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase()) {
      pg.execute("CREATE TABLE t (id int PRIMARY KEY, v text)", "CREATE TABLE heap (v int)");
      Map<String, String> environment = WalhouseProcess.environment(pg, ch);

      String plan = expect(WalhouseProcess.start(environment, "check"), 0);

      assertThat(plan)
          .contains(
              "CREATE PUBLICATION",
              "pg_create_logical_replication_slot",
              "warning  Table public.heap has no usable replica identity");
      assertThat(
              pg.query(
                  "SELECT 1 FROM pg_publication UNION ALL SELECT 1 FROM pg_replication_slots WHERE database = current_database()"))
          .isEmpty();
      assertThat(ch.query("SHOW TABLES")).isEmpty();
      List<String> statements =
          plan.lines()
              .filter(
                  line ->
                      line.matches("(ALTER PUBLICATION|CREATE TABLE|CREATE OR REPLACE VIEW).*;"))
              .map(line -> line.replaceFirst(";$", ""))
              .toList();
      assertThat(statements).hasSize(3);
      try (WalhouseProcess run = WalhouseProcess.start(environment, "run")) {
        // The log shortens long statements.
        statements.forEach(sql -> run.awaitOutput(sql.substring(0, Math.min(sql.length(), 250))));
        expect(WalhouseProcess.start(environment, "backfill", "--wait"), 0);
        assertThat(expect(WalhouseProcess.start(environment, "check"), 0))
            .doesNotContain("would run");
      }
      Waits.await("a free slot")
          .until(
              () ->
                  !pg.query(
                          "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database() AND NOT active")
                      .isEmpty());
      assertThat(expect(WalhouseProcess.start(environment, "check"), 1))
          .contains("no longer exists", "walhouse resync");
    }
  }

  @Test
  void checkAndRunNameTheSameFaultsOfAServer() {
    try (PostgresServer postgres =
            PostgresServer.start(Map.of("wal_level", "replica", "max_replication_slots", "0"));
        ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase()) {
      Map<String, String> environment = WalhouseProcess.environment(postgres.createDatabase(), ch);
      String[] fixes = {
        "ALTER SYSTEM SET wal_level = logical;", "ALTER SYSTEM SET max_replication_slots = 5;"
      };
      assertThat(expect(WalhouseProcess.start(environment, "run"), 1)).contains(fixes);

      environment.put("CH_CONNECTION", ch.url().replace(ch.server().password(), "wrong-secret"));
      environment.put("MAPPER_FILE", "absent.json");
      assertThat(expect(WalhouseProcess.start(environment, "check"), 1))
          .contains(fixes)
          .contains("refused the user or the password", "absent.json", "4 problems")
          .doesNotContain("secret");
    }
  }

  /** As psql would, one statement at a time. */
  private static void runScript(PipelineSettings settings) {
    check(settings, 1, "--sql")
        .lines()
        .filter(line -> !line.isBlank() && !line.startsWith("--"))
        .forEach(settings.postgres::execute);
  }

  private static String check(PipelineSettings settings, int exitCode, String... options) {
    try (StandalonePipeline pipeline = new StandalonePipeline(settings)) {
      return expect(
          pipeline.command(
              Stream.concat(Stream.of("check"), Stream.of(options)).toArray(String[]::new)),
          exitCode);
    }
  }

  private static String expect(WalhouseProcess process, int exitCode) {
    try (process) {
      assertThat(process.awaitExit()).as(process::output).isEqualTo(exitCode);
      return process.output();
    }
  }
}
