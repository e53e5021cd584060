package io.walhouse.diagnostics.check;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.source.PostgresFailures;
import io.walhouse.source.SourceDryRun;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** What a check found, and what a start would do. */
public final class CheckFindings implements SourceDryRun.Findings {
  private final Set<String> passed = new LinkedHashSet<>();
  private final Set<String> postgresDdl = new LinkedHashSet<>();
  private final Set<String> clickHouseDdl = new LinkedHashSet<>();
  private final List<PlannedTable> newTables = new ArrayList<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Set<String> problems = new LinkedHashSet<>();
  private final FixScript script = new FixScript();
  private @Nullable ActionableException firstProblem;

  public boolean hasProblems() {
    return !problems.isEmpty();
  }

  Optional<ActionableException> firstProblem() {
    return Optional.ofNullable(firstProblem);
  }

  @Override
  public void passed(String text) {
    passed.add(text);
  }

  @Override
  public void postgresStatement(String sql) {
    postgresDdl.add(sql);
  }

  @Override
  public void warning(ActionableException warning) {
    warnings.add(text(warning));
    script.add(warning, false);
  }

  void warning(String text) {
    warnings.add(text);
  }

  @Override
  public void problem(ActionableException problem) {
    problems.add(text(problem));
    firstProblem = requireNonNullElse(firstProblem, problem);
    script.add(problem, true);
  }

  void clickHouseStatement(String sql) {
    clickHouseDdl.add(sql);
  }

  void newTable(PlannedTable table) {
    newTables.add(table);
  }

  /** Adds the problems that arise only because another source would create the same tables. */
  public void compareWith(CheckFindings other) {
    for (PlannedTable table : newTables) {
      other.newTables.forEach(earlier -> table.clashWith(earlier).ifPresent(this::problem));
    }
  }

  /** Empty if the step failed, which is then noted as a problem. */
  <T> Optional<T> attempt(Supplier<T> step) {
    try {
      return Optional.of(step.get());
    } catch (ActionableException e) {
      problem(e);
    } catch (ServerUnavailableException e) {
      problem(
          new ActionableException(
              String.valueOf(e.getMessage()),
              "Check CH_CONNECTION (clickhouse.url), and that the server is running."));
    } catch (ConfigException e) {
      problem(new ActionableException(String.valueOf(e.getMessage()), ""));
    } catch (RuntimeException e) {
      problem(PostgresFailures.explain(e, "Walhouse was checking it").orElseThrow(() -> e));
    }
    return Optional.empty();
  }

  @Override
  public boolean passes(Runnable step) {
    return attempt(
            () -> {
              step.run();
              return true;
            })
        .isPresent();
  }

  /** The statements that fix the findings on one server. */
  public String script(ActionableException.Server server) {
    return script.text(server);
  }

  /** The findings of each source by its name, which is shown if there are several. */
  public static String text(Map<String, CheckFindings> sources) {
    int problems = sources.values().stream().mapToInt(found -> found.problems.size()).sum();
    StringBuilder text = new StringBuilder();
    sources.forEach(
        (name, found) ->
            text.append(sources.size() > 1 ? "== Source " + name + "\n\n" : "")
                .append(found.text()));
    return text
        + (problems == 0
            ? "Ready to run."
            : problems + (problems == 1 ? " problem" : " problems") + " found.")
        + " Nothing was changed.";
  }

  private String text() {
    return Stream.of(
            lines("PROBLEM", problems),
            lines("warning", warnings),
            lines("ok", passed),
            statements("Postgres", postgresDdl),
            statements("ClickHouse", clickHouseDdl))
        .filter(part -> !part.isEmpty())
        .map(part -> part + "\n\n")
        .collect(joining());
  }

  private static String text(ActionableException problem) {
    return problem.what() + (problem.fix().isEmpty() ? "" : "\n" + problem.fix());
  }

  private static String lines(String label, Set<String> texts) {
    return texts.stream()
        .map(text -> "%-9s%s".formatted(label, text.replace("\n", "\n" + " ".repeat(9))))
        .collect(joining("\n"));
  }

  private static String statements(String server, Set<String> statements) {
    return statements.isEmpty()
        ? ""
        : statements.stream()
            .collect(joining(";\n", "-- A start would run in " + server + ":\n", ";"));
  }
}
