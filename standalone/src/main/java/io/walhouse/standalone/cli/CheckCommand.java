package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.diagnostics.check.CheckFindings;
import io.walhouse.diagnostics.check.PipelineCheck;
import io.walhouse.standalone.deployment.Deployment;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code walhouse check}. */
@Command(
    name = "check",
    description =
        "Tests both servers, the privileges, the mapper and the destinations, and prints the DDL that `run` would apply. Changes nothing. Exits with 1 if it finds a problem.",
    footer = {
      "",
      "Examples:",
      "  walhouse check",
      "  walhouse check -c postgres-source.json -c clickhouse-sink.json",
      "  walhouse check --connect http://localhost:8083"
    })
public final class CheckCommand implements Callable<Integer> {
  @Mixin private PipelineOptions pipeline = new PipelineOptions();

  @Override
  public Integer call() {
    Map<String, CheckFindings> sources = new LinkedHashMap<>();
    for (Deployment deployment : pipeline.deployments()) {
      try (deployment) {
        CheckFindings findings = PipelineCheck.of(deployment);
        sources.values().forEach(findings::compareWith);
        sources.put(deployment.name(), findings);
      }
    }
    new PrintWriter(System.out, true, UTF_8).println(CheckFindings.text(sources));
    return sources.values().stream().anyMatch(CheckFindings::hasProblems) ? 1 : 0;
  }
}
