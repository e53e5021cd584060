package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;
import io.walhouse.testkit.replicas.ReplicaMode;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The standalone on the model of two replicas, with nothing set but the balancer's address. */
class ReplicasIT {
  private static final String STRICT =
      "<access_control_improvements><select_from_system_db_requires_grant>true</select_from_system_db_requires_grant></access_control_improvements>";

  /** The grants that the manual lists. */
  private static final String USERS =
      """
      <least><password>pw</password><grants>
        <query>GRANT SELECT, INSERT, ALTER, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW, SYSTEM SYNC REPLICA ON analytics.*</query>
        <query>GRANT SELECT ON system.processes</query>
        <query>GRANT SELECT ON system.clusters</query>
        <query>GRANT SELECT ON system.replicas</query>
        <query>GRANT SELECT ON system.mutations</query>
        <query>GRANT REMOTE ON *.*</query>
        <query>GRANT TABLE ENGINE ON *</query>
      </grants></least>
      """;

  @ParameterizedTest
  @EnumSource
  void staysEqualThroughATruncateANewColumnAndAHold(ReplicaMode mode) {
    run(mode, pipeline -> {});
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void resumesAfterACrashWithoutANewBackfill(ReplicaMode mode) {
    run(
        mode,
        pipeline -> {
          pipeline.crash();
          pipeline.start();
        });
  }

  private static void run(ReplicaMode mode, Consumer<PipelineUnderTest> whileHeld) {
    try (ClickHouseServer server = ClickHouseServer.startReplicas(mode, STRICT, USERS, "");
        PostgresDatabase pg = SharedServers.POSTGRES.createDatabase()) {
      server.database("system").execute("CREATE DATABASE analytics");
      ClickHouseDatabase ch = server.database("analytics");
      server.replicas().setLag(Duration.ofHours(1));
      pg.execute(
          "CREATE TABLE t (id int PRIMARY KEY, price numeric(5))", "INSERT INTO t VALUES (-1, 1)");
      PipelineSettings settings = new PipelineSettings(pg, ch);
      settings.sink.putAll(Map.of("clickhouse.user", "least", "clickhouse.password", "pw"));
      Comparison table = Comparison.ofTable(pg, ch, "t");

      try (PipelineUnderTest pipeline = new StandalonePipeline(settings)) {
        pipeline.start();
        pipeline.awaitEqual(table);
        pg.execute("TRUNCATE t; INSERT INTO t SELECT generate_series(1, 100), 1");
        pipeline.awaitEqual(table);
        pg.execute("ALTER TABLE t ADD note text; INSERT INTO t VALUES (101, 1, 'added')");
        pipeline.awaitEqual(table);
        pg.execute("INSERT INTO t VALUES (102, 'NaN')");
        assertThat(pipeline.awaitHold("column price")).contains("102");
        assertThat(pipeline.log()).doesNotContain("GRANT", "has not received all changes");

        whileHeld.accept(pipeline);
        pg.execute("UPDATE t SET price = 2 WHERE id > 100");
        pipeline.awaitEqual(table);
        pipeline.awaitNoHold();
        assertThat(pipeline.log()).doesNotContain("has not received all changes", "resync");

        pipeline.succeed("verify");
      }
    }
  }
}
