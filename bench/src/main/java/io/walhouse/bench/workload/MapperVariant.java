package io.walhouse.bench.workload;

import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.WalhouseProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** Walhouse's mapper, for the shape {@code orders}. The peers have none. */
public enum MapperVariant {
  NONE,
  /** Every column, and a text made of two. */
  REMAP,
  /** Every row to two tables. */
  FANOUT,
  /** As {@link #REMAP}, in Java. */
  SCRIPT;

  /** Puts its files into the jar's working directory, and returns the variables that name them. */
  public Map<String, String> install(ScratchDirectory directory) {
    if (this == NONE) {
      return Map.of();
    }
    if (this == SCRIPT) {
      Path source = directory.write("Labels.java", WorkloadFiles.text("Labels.java.txt"));
      String folder = directory.path().toString();
      run("javac", "-proc:none", "-cp", WalhouseProcess.jar().toString(), source.toString());
      Path plugins = Unchecked.get(() -> Files.createDirectories(Path.of(folder, "plugins")));
      run("jar", "cf", plugins.resolve("labels.jar").toString(), "-C", folder, "Labels.class");
    }
    return Map.of(
        "MAPPER_FILE",
        directory.write("mapper.json", WorkloadFiles.text(this + ".json")).toString());
  }

  private static void run(String tool, String... arguments) {
    if (ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments) != 0) {
      throw new IllegalStateException(tool + " failed");
    }
  }

  /** Where a table's rows go. */
  public Stream<ExpectedTable> expectedTables(String table) {
    String rows =
        this == REMAP || this == SCRIPT
            ? "(SELECT *, status || ' #' || id AS label FROM " + table + ") labelled"
            : table;
    return (this == FANOUT ? Stream.of(table, "twins") : Stream.of(table))
        .map(name -> new ExpectedTable(rows, name, name + "_current"));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
