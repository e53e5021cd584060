package io.walhouse.it.verify;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What one run of {@code walhouse verify --json} said. */
record VerifyResult(int exitCode, JsonNode report, String output) {
  static VerifyResult of(PipelineUnderTest pipeline, String... arguments) {
    String[] all =
        Stream.concat(Stream.of("verify", "--json"), Stream.of(arguments)).toArray(String[]::new);
    try (WalhouseProcess verify = pipeline.command(all)) {
      int exit = verify.awaitExit(Duration.ofMinutes(15));
      String json =
          verify
              .output()
              .lines()
              .filter(line -> line.startsWith("{"))
              .findFirst()
              .orElseThrow(() -> new AssertionError(verify.output()));
      return new VerifyResult(exit, new ObjectMapper().readTree(json), verify.output());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  VerifyResult is(int code, String status) {
    assertThat(report.path("status").asText()).as(output).isEqualTo(status);
    assertThat(exitCode).as(output).isEqualTo(code);
    return this;
  }

  /** Lines such as {@code orders: differing id=7 amount}, which name the source table. */
  List<String> differences() {
    List<String> lines = new ArrayList<>();
    for (JsonNode table : report.path("tables")) {
      for (JsonNode row : table.path("differences")) {
        String columns =
            row.path("columns")
                .valueStream()
                .map(column -> " " + column.asText())
                .collect(joining());
        lines.add(
            "%s: %s %s%s"
                .formatted(
                    table.path("table").asText(),
                    row.path("kind").asText(),
                    row.path("key").asText(),
                    columns));
      }
    }
    return lines;
  }

  JsonNode destination(String name) {
    return report
        .path("tables")
        .valueStream()
        .filter(table -> table.path("destination").asText().endsWith("." + name))
        .findFirst()
        .orElseThrow(() -> new AssertionError(output));
  }

  static void awaitCopies(PipelineUnderTest pipeline) {
    try (WalhouseProcess wait = pipeline.command("backfill", "--wait")) {
      assertThat(wait.awaitExit(Duration.ofMinutes(15))).as(wait::output).isZero();
    }
  }
}
