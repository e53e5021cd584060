package io.walhouse.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.ChildProcess;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class DemoIT {
  @Test
  void showsBothSidesAgreeingAsTheyChange() {
    String script = Path.of("../walhouse").toAbsolutePath().toString();
    try (var demo = new ChildProcess(new ProcessBuilder(script, "demo", "--seconds", "2"))) {
      assertThat(demo.awaitExit()).as(demo::output).isZero();
      assertThat(demo.output()).contains("status page", "psql ", "curl ", "removed their data");
      assertThat(demo.output().lines().filter(line -> line.endsWith("value for value")).distinct())
          .hasSizeGreaterThan(1)
          .allMatch(line -> line.matches("(\\d+ orders worth \\S+) +\\1 .*"));
    }
  }

  @Test
  void endsWithTheCauseIfAVisitorStopsWalhouse() throws SQLException {
    String script = Path.of("../walhouse").toAbsolutePath().toString();
    try (var demo = new ChildProcess(new ProcessBuilder(script, "demo"))) {
      demo.awaitOutput("value for value");
      URI shop = URI.create(demo.output().replaceFirst("(?s).*psql (\\S+).*", "$1"));
      String[] login = shop.getUserInfo().split(":", 2);
      try (Connection postgres =
              DriverManager.getConnection(
                  "jdbc:postgresql://" + shop.getHost() + ":" + shop.getPort() + shop.getPath(),
                  login[0],
                  login[1]);
          Statement statement = postgres.createStatement()) {
        statement.execute("DROP PUBLICATION shop");
      }
      assertThat(demo.awaitExit()).isOne();
      assertThat(demo.output())
          .contains("Walhouse has stopped", "walhouse resync")
          .doesNotContain("\tat ", "Exception");
    }
  }
}
