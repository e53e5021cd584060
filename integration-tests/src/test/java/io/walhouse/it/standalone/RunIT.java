package io.walhouse.it.standalone;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RunIT extends StandaloneFixture {
  private static final String[] TABLE = {
    "CREATE TABLE t (id int PRIMARY KEY, v text)",
    "INSERT INTO t SELECT g, 'old' FROM generate_series(1, 2000) g"
  };

  @Test
  void staysEqualThroughKillsAndAnOutageUnderLoad() throws IOException {
    pg.execute(TABLE);
    Files.writeString(
        directory.resolve("mapper.json"),
        "{\"data\": [{\"source_table\": \"t\", \"dest_table\": \"copy\"}]}");
    try (var proxy = TcpProxy.to(ch.server().port())) {
      environment.put("CH_CONNECTION", ch.url(proxy));
      var process = run();
      try (var writer = BackgroundWriter.randomChanges(pg, 2000)) {
        writer.awaitRounds(200);
        process.kill();
        process = run();
        proxy.refuse();
        proxy.cut();
        writer.awaitRounds(200);
        process.kill();
        process = walhouse("run");
        process.awaitOutput("Retrying");
        proxy.restore();
        writer.awaitRounds(100);
      }
      Comparison.ofTables(pg, "t", ch, "copy_current").awaitEqual(process);
    }
  }

  @Test
  void waitingForTheFirstCopyOutlastsASlowStart() {
    pg.execute(TABLE);
    try (var proxy = TcpProxy.to(ch.server().port())) {
      environment.put("CH_CONNECTION", ch.url(proxy));
      proxy.refuse();
      walhouse("run").awaitOutput("Retrying");
      var list = walhouse("backfill", "--list");
      var wait = walhouse("backfill", "--wait");
      wait.awaitOutput("Still waiting");
      assertThat(list.awaitExit()).isOne();
      assertThat(list.output()).contains("still starting");

      proxy.restore();
      assertThat(wait.awaitExit()).as(wait::output).isZero();
      Comparison.ofTable(pg, ch, "t").assertEqual();
    }
  }

  @Test
  void sigtermFlushesAndConfirmsTheSlot() {
    pg.execute(TABLE);
    var process = run();
    awaitCompleted(1, process);
    pg.execute("UPDATE t SET v = 'new'");
    String written = pg.value("SELECT pg_current_wal_lsn() - 64");
    awaitEqual("t", process);

    assertThat(process.terminate()).as(process::output).isZero();
    Waits.await("the confirmation")
        .until(
            () ->
                pg.value(
                    "SELECT confirmed_flush_lsn >= '"
                        + written
                        + "' FROM pg_replication_slots WHERE slot_name = '"
                        + pg.name()
                        + "'"),
            "t"::equals);
    assertThat(run().output()).doesNotContain("needs a backfill");
  }

  @Test
  void readsDotEnvAsWindowsSavesIt() throws IOException {
    pg.execute(TABLE);
    String lines =
        environment.entrySet().stream()
            .map(v -> "export " + v.getKey() + " = \"" + v.getValue() + "\" # note")
            .collect(joining("\r\n"));
    Files.writeString(directory.resolve(".env"), "\uFEFF# settings\r\n" + lines);
    environment.clear();

    awaitEqual("t", run());
  }

  @Test
  void namesWhatIsWrongWithTheSettings() {
    var good = Map.copyOf(environment);
    assertThat(failsWith(good, "DB_HOST", "")).contains("DB_HOST is not set");
    assertThat(failsWith(good, "DB_PORT", "five")).contains("DB_PORT is not valid");
    assertThat(failsWith(good, "DB_PORT", String.valueOf(Ports.free())))
        .contains("refused", "DB_HOST and DB_PORT");
    assertThat(failsWith(good, "DB_PASSWORD", "not-this-one"))
        .contains("password authentication failed", "DB_PASSWORD")
        .doesNotContain("not-this-one");
    assertThat(failsWith(good, "DB_NAME", "absent")).contains("absent", "DB_NAME");
    assertThat(
            failsWith(
                good, "CH_CONNECTION", ch.url().replace(ch.server().password(), "not-this-one")))
        .contains("user and password")
        .doesNotContain("not-this-one");
    assertThat(failsWith(good, "MAPPER_FILE", "absent.json")).contains("absent.json");
  }

  private String failsWith(Map<String, String> good, String variable, String value) {
    environment = new HashMap<>(good);
    environment.put(variable, value);
    return fails("run");
  }

  @Test
  void aBrokenMapperLeavesNoSlotBehind() throws IOException {
    pg.execute(TABLE);
    Path mapper = directory.resolve("mapper.json");
    Files.writeString(mapper, "{\"data\": [\n{\"source_table\": }]}");
    assertThat(fails("run")).contains("mapper.json", "line 2");
    Files.writeString(
        mapper,
        "{\"data\": [{\"source_table\": \"t\", \"remap\": {\"id\": \"{id}\", \"w\": \"{w}\"}}]}");
    assertThat(fails("run")).contains("no column \"w\"");

    assertThat(pg.query("SELECT FROM pg_replication_slots WHERE database = current_database()"))
        .isEmpty();
  }

  @Test
  void refusesAServerWithoutLogicalDecoding() {
    try (var server = PostgresServer.start(Map.of("wal_level", "replica"))) {
      environment = WalhouseProcess.environment(server.createDatabase(), ch);
      assertThat(fails("run"))
          .contains("wal_level=replica", "ALTER SYSTEM SET wal_level = logical");
    }
  }

  @Test
  void verifiesTheCertificatesOfBothServers() {
    try (var postgres = PostgresServer.startWithTls();
        var clickHouse = ClickHouseServer.startWithTls()) {
      var source = postgres.createDatabase();
      var target = clickHouse.createDatabase();
      source.execute(TABLE);
      var good = WalhouseProcess.environment(source, target);
      good.put("DB_SSLMODE", "verify-full");
      good.put("DB_SSLROOTCERT", postgres.caCertificate().toString());
      good.put(
          "CH_CONNECTION",
          target
              .url()
              .replace("http:", "https:")
              .replace(":" + clickHouse.port(), ":" + clickHouse.httpsPort()));
      good.put("CH_SSLROOTCERT", clickHouse.caCertificate().toString());

      assertThat(failsWith(good, "DB_SSLROOTCERT", clickHouse.caCertificate().toString()))
          .contains("DB_SSLROOTCERT");
      assertThat(failsWith(good, "CH_SSLROOTCERT", "")).contains("certificate");

      environment = good;
      var process = run();
      source.execute(
          "INSERT INTO t SELECT g, repeat(md5(g::text), 20) FROM generate_series(3000, 30000) g");
      Comparison.ofTable(source, target, "t").awaitEqual(process);
    }
  }

  @Test
  void keepsRejectedRowsWhenToldToCarryOn() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n numeric(5,2))",
        "INSERT INTO t VALUES (1, 1), (2, 'NaN'), (3, 3)");
    environment.put("ERRORS_TOLERANCE", "all");

    Comparison.ofQueries(pg, "SELECT * FROM t WHERE id <> 2", ch, "SELECT * FROM t_current")
        .awaitEqual(run());
    assertThat(ch.value("SELECT DISTINCT key FROM _walhouse_dead_letters")).isEqualTo("{\"id\":2}");
    assertThat(ch.value("SELECT any(value) FROM _walhouse_dead_letters")).contains("NaN");
  }
}
