package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import io.walhouse.standalone.wait.PipelineWait;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code walhouse wait}. */
@Command(
    name = "wait",
    description = {
      "Returns once ClickHouse shows everything that Postgres had committed before the call, first copies included.",
      "Exits with 0 then, with 1 if a table is held or anything fails, and with 2 at the timeout."
    },
    footer = {
      "",
      "Examples:",
      "  walhouse wait && dbt run",
      "  walhouse wait orders customers --timeout 60",
      "  walhouse wait --connect http://localhost:8083"
    })
public final class WaitCommand implements Callable<Integer> {

  @Parameters(
      paramLabel = "TABLE",
      description = "A table, as name or schema.name. By default all.")
  private List<String> tables = List.of();

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait at most. Default: ${DEFAULT-VALUE}.")
  private int timeout = PipelineWait.DEFAULT_SECONDS;

  @Mixin private PipelineOptions pipeline = new PipelineOptions();

  @Override
  public Integer call() throws InterruptedException {
    if (timeout <= 0) {
      throw new ActionableException(
          "--timeout is " + timeout + ".", "Give a number of seconds above 0.");
    }
    try {
      int count = PipelineWait.run(pipeline.deployments(), tables, Duration.ofSeconds(timeout));
      System.out.println(
          "Everything committed before the call is visible in "
              + count
              + (count == 1 ? " table." : " tables."));
      return 0;
    } catch (PipelineWait.NotVisibleException e) {
      int failed = FailurePrinter.report(e, new PrintWriter(System.err, true, UTF_8));
      return e.failure() == PipelineWait.Failure.TIMEOUT ? 2 : failed;
    }
  }
}
