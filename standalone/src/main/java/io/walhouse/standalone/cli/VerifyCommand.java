package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Json;
import io.walhouse.contract.Problem;
import io.walhouse.standalone.check.Deployment;
import io.walhouse.standalone.verify.Report;
import io.walhouse.standalone.verify.Verification;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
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
          "How long to wait for a pipeline that stands still, or for rows that never do. Default: 120.")
  private int timeout = 120;

  @Mixin private PipelineOptions pipeline = new PipelineOptions();

  @Override
  public Integer call() throws InterruptedException {
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    Report report;
    try {
      report = verify(new ProgressBar(err));
    } catch (RuntimeException | Error e) {
      // Left to the usual handler, a failure would exit with 1, which means a difference.
      StringWriter message = new StringWriter();
      Failures.report(e, new PrintWriter(message));
      err.print(message);
      err.flush();
      report = Report.failed(message.toString().strip().replaceFirst("^walhouse: ", ""));
    }
    new PrintWriter(System.out, true, UTF_8).println(json ? Json.write(report) : report.text());
    return report.status().exitCode();
  }

  private Report verify(ProgressBar bar) throws InterruptedException {
    if (timeout <= 0) {
      throw new Problem("--timeout is " + timeout + ".", "Give a number of seconds above 0.");
    }
    try (Deployment deployment = pipeline.deployment();
        Verification verification =
            new Verification(deployment, repair, Duration.ofSeconds(timeout), bar)) {
      return verification.run(tables);
    }
  }
}
