package io.walhouse.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;

class PostgresSessionTest {
  /** Two are set on the role, and three on the database. */
  @Test
  void noTimeoutOfTheRoleOrTheDatabaseEndsASessionOrAWalSender() {
    assumeTrue(PostgresServer.offersEveryRelease(), "Postgres 18 needs Docker or micromamba");
    try (var server = PostgresServer.start(18, Map.of())) {
      PostgresDatabase database = server.createDatabase();
      database.execute(
          """
          CREATE ROLE w LOGIN REPLICATION PASSWORD 'w';
          ALTER ROLE w SET transaction_timeout = 400;
          ALTER ROLE w SET idle_session_timeout = 400;
          ALTER DATABASE @ SET statement_timeout = 400;
          ALTER DATABASE @ SET lock_timeout = 400;
          ALTER DATABASE @ SET idle_in_transaction_session_timeout = 400
          """
              .replace("@", database.name()));
      SessionFactory sessions =
          extra -> {
            var properties = new Properties();
            properties.putAll(Map.of("user", "w", "password", "w", "assumeMinServerVersion", "10"));
            properties.putAll(extra);
            return DriverManager.getConnection(database.jdbcUrl(), properties);
          };
      try (var idle = sessions.open(Duration.ZERO);
          var inTransaction = sessions.open(Duration.ZERO);
          var sender =
              PostgresSession.open(
                  sessions, Map.of("replication", "database", "preferQueryMode", "simple"))) {
        inTransaction.execute("BEGIN");
        sender.execute("SELECT pg_sleep(0.6)");
        for (PostgresSession session : List.of(idle, inTransaction, sender)) {
          assertThat(session.text("SHOW lock_timeout")).isEqualTo("0");
        }
      }
    }
  }
}
