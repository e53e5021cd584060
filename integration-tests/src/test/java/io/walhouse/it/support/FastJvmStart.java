package io.walhouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.nio.file.Path;
import java.util.List;

/** Flags for a test's JVM, which is short-lived and shares two cores with the servers. */
public final class FastJvmStart {
  private static final String COMPILER = "-XX:TieredStopAtLevel=1";
  private static final String COLLECTOR = "-XX:+UseSerialGC";

  public static final List<String> FLAGS =
      List.of(COMPILER, COLLECTOR, "-XX:SharedArchiveFile=" + archiveClasses());

  private FastJvmStart() {}

  /** Follows the recipe in the page on configuration. */
  private static Path archiveClasses() {
    Path archive = Path.of("target", "walhouse.jsa").toAbsolutePath();
    try (var source = SharedServers.POSTGRES.createDatabase();
        var target = SharedServers.CLICKHOUSE.createDatabase()) {
      source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      try (var process =
          WalhouseProcess.start(
              null,
              WalhouseProcess.environment(source, target),
              List.of(COMPILER, COLLECTOR, "-XX:ArchiveClassesAtExit=" + archive, "-Xlog:cds=off"),
              "run")) {
        Comparison.ofTable(source, target, "t").awaitEqual(process);
        assertThat(process.terminate()).as(process::output).isZero();
      }
    }
    assertThat(archive).isNotEmptyFile();
    return archive;
  }
}
