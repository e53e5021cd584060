package io.walhouse.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.ChildProcess;
import java.nio.file.Path;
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
}
