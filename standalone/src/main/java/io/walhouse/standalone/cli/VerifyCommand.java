package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.diagnostics.verify.Verifier;
import io.walhouse.diagnostics.verify.VerifyOutcome;
import io.walhouse.diagnostics.verify.VerifyReport;
import io.walhouse.standalone.control.TableChoice;
import io.walhouse.standalone.deployment.Deployment;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code walhouse verify}. */
@Command(
    name = "verify",
    description =
        "Compares every value in ClickHouse with Postgres, while writes continue. Exits with 0 if they are equal, 1 if they differ, and 2 if it could not tell.",
    footer = {
      "",
      "Examples:",
      "  walhouse verify",
      "  walhouse verify orders --repair",
      "  walhouse verify --json --connect http://localhost:8083"
    })
public final class VerifyCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "TABLE",
      description = "A table, as name or schema.name. By default all.")
  private List<String> tables = List.of();

  @Option(
      names = "--repair",
      description =
          "Copy the rows that differ again, and remove those that Postgres lacks, also if Walhouse did not write them.")
  private boolean repair;

  @Option(names = "--json", description = "Print the result as JSON.")
  private boolean json;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description =
          "How long to wait for a pipeline that stands still, or for rows that keep changing. Default: 120.")
  private int timeout = 120;

  @Mixin private PipelineOptions pipeline = new PipelineOptions();

  @Override
  public Integer call() throws InterruptedException {
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    VerifyReport report;
    try {
      report = verify(new ProgressBar(err));
    } catch (RuntimeException | Error e) {
      // Left to the usual handler, a failure would exit with 1, which means a difference.
      FailurePrinter.report(e, err);
      report = VerifyReport.failed(FailurePrinter.text(e));
    }
    new PrintWriter(System.out, true, UTF_8).println(json ? Json.write(report) : report.text());
    return report.status().exitCode();
  }

  private VerifyReport verify(ProgressBar bar) throws InterruptedException {
    if (timeout <= 0) {
      throw new ActionableException(
          "--timeout is " + timeout + ".", "Give a number of seconds above 0.");
    }
    List<Deployment> sources = pipeline.deployments();
    try {
      return sources.size() == 1
          ? VerifyReport.of(verify(sources.get(0), tables, bar))
          : verify(sources, bar);
    } finally {
      sources.forEach(Deployment::close);
    }
  }

  /** One source's trouble does not stop the others. */
  private VerifyReport verify(List<Deployment> sources, ProgressBar bar)
      throws InterruptedException {
    TableChoice choice =
        new TableChoice(tables, sources.stream().map(source -> source.offset().state()).toList())
            .checked();
    List<VerifyOutcome> outcomes = new ArrayList<>();
    for (int i = 0; i < sources.size(); i++) {
      Deployment source = sources.get(i);
      try {
        if (tables.isEmpty() || !choice.of(i).isEmpty()) {
          verify(source, choice.of(i), bar)
              .forEach(outcome -> outcomes.add(outcome.from(source.name())));
        }
      } catch (RuntimeException e) {
        outcomes.add(VerifyOutcome.unreached(source.name(), FailurePrinter.text(e)));
      }
    }
    return VerifyReport.of(outcomes);
  }

  private List<VerifyOutcome> verify(Deployment source, List<String> names, ProgressBar bar)
      throws InterruptedException {
    try (Verifier verifier = new Verifier(source, repair, Duration.ofSeconds(timeout), bar::show)) {
      return verifier.run(names);
    }
  }
}
