package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.diagnostics.check.CheckFindings;
import io.walhouse.diagnostics.check.PipelineCheck;
import io.walhouse.standalone.deployment.Deployment;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** {@code walhouse check}. */
@Command(
    name = "check",
    description =
        "Tests both servers, the privileges, the mapper and the destinations, and prints the DDL that `run` would apply. Changes nothing. Exits with 1 if it finds a problem.",
    footer = {
      "",
      "Examples:",
      "  walhouse check",
      "  walhouse check --sql > fixes.sql",
      "  walhouse check -c postgres-source.json -c clickhouse-sink.json",
      "  walhouse check --connect http://localhost:8083"
    })
public final class CheckCommand implements Callable<Integer> {
  @Mixin private PipelineOptions pipeline = new PipelineOptions();

  @Option(
      names = "--sql",
      arity = "0..1",
      fallbackValue = "POSTGRES",
      paramLabel = "SERVER",
      converter = ServerName.class,
      description = "Prints only a script of the fixes, for postgres (the default) or clickhouse.")
  private ActionableException.@Nullable Server script;

  /** Takes any letter case. */
  static final class ServerName implements ITypeConverter<ActionableException.Server> {
    @Override
    public ActionableException.Server convert(String name) {
      return Stream.of(ActionableException.Server.values())
          .filter(server -> server.name().equalsIgnoreCase(name))
          .findFirst()
          .orElseThrow(() -> new TypeConversionException("give postgres or clickhouse"));
    }
  }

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
    new PrintWriter(System.out, true, UTF_8)
        .println(script == null ? CheckFindings.text(sources) : script(sources, script));
    return sources.values().stream().anyMatch(CheckFindings::hasProblems) ? 1 : 0;
  }

  /** Several sources have several databases, so no one script would run in all. */
  private static String script(
      Map<String, CheckFindings> sources, ActionableException.Server server) {
    if (sources.size() > 1 && server == ActionableException.Server.POSTGRES) {
      throw new ActionableException(
          "Each source needs a script of its own.",
          "Add --connector with one of: " + String.join(", ", sources.keySet()) + ".");
    }
    return sources.values().stream().map(findings -> findings.script(server)).collect(joining());
  }
}
