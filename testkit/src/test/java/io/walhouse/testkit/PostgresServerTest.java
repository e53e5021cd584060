package io.walhouse.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PostgresServerTest {
  @Test
  void keepsItsDataAcrossAKillAndFailsOverToAStandby() {
    try (var primary = PostgresServer.start(Map.of("work_mem", "7MB"))) {
      PostgresDatabase database = primary.createDatabase();
      assertThat(database.number("SHOW server_version_num") / 10_000)
          .isEqualTo(primary.majorVersion());
      database.execute("CREATE TABLE t AS SELECT 1 AS n");
      primary.kill();
      assertThatThrownBy(database::connect).hasMessageContaining("refused");
      primary.restart();

      try (var standby = primary.startStandby()) {
        PostgresDatabase copy = standby.database(database.name());
        database.execute("INSERT INTO t VALUES (2)");
        Waits.await("replay").until(() -> copy.number("SELECT sum(n) FROM t") == 3);
        standby.promote();
        copy.execute("INSERT INTO t VALUES (3)");
        assertThat(copy.value("SHOW work_mem")).isEqualTo("7MB");
      }

      database.execute("SELECT pg_create_logical_replication_slot('s', 'pgoutput')");
      database.close();
      assertThat(primary.maintenance().query("SELECT * FROM pg_replication_slots")).isEmpty();
    }
  }

  @Test
  void demandsTlsAndThePassword() throws Exception {
    try (var server = PostgresServer.startWithTls();
        var database = server.createDatabase()) {
      String verified =
          database.jdbcUrl() + "?sslmode=verify-full&sslrootcert=" + server.caCertificate();
      try (Connection connection =
          DriverManager.getConnection(verified, server.user(), server.password())) {
        assertThat(connection.isValid(10)).isTrue();
      }
      assertThatThrownBy(() -> DriverManager.getConnection(verified, server.user(), "wrong"))
          .hasMessageContaining("password authentication failed");
      String plain = database.jdbcUrl() + "?sslmode=disable";
      assertThatThrownBy(() -> DriverManager.getConnection(plain, server.user(), server.password()))
          .hasMessageContaining("pg_hba.conf");
    }
  }
}
