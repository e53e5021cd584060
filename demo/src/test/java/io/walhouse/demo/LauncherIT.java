package io.walhouse.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherIT {
  @Test
  void passesTheShippedFlags() {
    assertThat(flagsWith(Map.of())).contains("-XX:+UseSerialGC", "-XX:FreqInlineSize=100");
  }

  @Test
  void aFileOfTheUsersReplacesThem(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("my jvm.options"), "-XX:+UseParallelGC\r\n");

    assertThat(flagsWith(Map.of("WALHOUSE_JVM_OPTIONS", file.toString())))
        .contains("-XX:+UseParallelGC")
        .doesNotContain("FreqInlineSize");
  }

  private static String flagsWith(Map<String, String> environment) {
    var builder = new ProcessBuilder(Path.of("../walhouse").toAbsolutePath().toString(), "--help");
    builder.environment().put("JAVA_TOOL_OPTIONS", "-XX:+PrintCommandLineFlags");
    builder.environment().putAll(environment);
    try (var process = new ChildProcess(builder)) {
      assertThat(process.awaitExit()).as(process::output).isZero();
      return process.output();
    }
  }
}
