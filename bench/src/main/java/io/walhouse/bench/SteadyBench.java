package io.walhouse.bench;

import io.walhouse.bench.pipeline.PipelineKind;
import io.walhouse.bench.trial.MarkdownTable;
import io.walhouse.bench.trial.SteadyTrial;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code walhouse bench steady}. */
@Command(
    name = "steady",
    description = "Measures latency, memory and parts under a steady load, and then idle CPU.",
    showDefaultValues = true,
    mixinStandardHelpOptions = true,
    sortOptions = false)
final class SteadyBench implements Runnable {
  private static final MarkdownTable TABLE =
      new MarkdownTable("| %8s | %9s | %6s | %6s | %5s | %6s | %6s | %6s |%n");

  @Option(names = "--contenders", split = ",", paramLabel = "NAME")
  List<PipelineKind> contenders = List.of(PipelineKind.WALHOUSE, PipelineKind.MATERIALIZED);

  @Option(names = "--rate", description = "Transactions a second, each with one insert.")
  int rate = 1_000;

  @Option(names = "--pause", description = "Milliseconds between two looks for new rows.")
  int pause = 10;

  @Option(names = "--seconds", description = "The length of each period.")
  int seconds = 20;

  @Option(names = "--periods", description = "How many periods there are.")
  int periods = 3;

  @Override
  public void run() {
    for (PipelineKind kind : contenders) {
      System.out.printf(Locale.ROOT, "%n%s: %,d transactions a second%n%n", kind.title(), rate);
      System.out.print(
          TABLE.header(
              "Until, s", "Median ms", "p99 ms", "Max ms", "Parts", "Own MB", "CH MB", "CPU %"));
      SteadyTrial.run(
          kind,
          rate,
          Duration.ofMillis(pause),
          Duration.ofSeconds(seconds),
          periods,
          SteadyBench::print);
    }
    System.out.println(
        "The last period is idle. CPU: of one core, in the contender's own process and ClickHouse.");
  }

  private static void print(SteadyTrial.Period period) {
    System.out.print(
        TABLE.row(
            period.end().isZero() ? "idle" : period.end().toSeconds(),
            MarkdownTable.cell(0, period.latencyMillis(0.5)),
            MarkdownTable.cell(0, period.latencyMillis(0.99)),
            MarkdownTable.cell(0, period.latencyMillis(1)),
            period.parts(),
            MarkdownTable.cell(0, period.ownMemory()),
            MarkdownTable.cell(0, period.clickHouseMemory()),
            MarkdownTable.cell(0, 100 * period.ownCores())
                + "+"
                + MarkdownTable.cell(0, 100 * period.clickHouseCores())));
  }
}
