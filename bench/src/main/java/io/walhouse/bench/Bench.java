package io.walhouse.bench;

import io.walhouse.bench.nats.NatsBench;
import io.walhouse.bench.pipeline.PipelineKind;
import io.walhouse.bench.trial.Measurement;
import io.walhouse.bench.trial.ThroughputReport;
import io.walhouse.bench.trial.ThroughputTrial;
import io.walhouse.bench.trial.VerifyTrial;
import io.walhouse.bench.workload.MapperVariant;
import io.walhouse.bench.workload.TableShape;
import io.walhouse.bench.workload.Workload;
import io.walhouse.bench.workload.WritePattern;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The benchmark's command line. */
@Command(
    name = "walhouse bench",
    description = "Times Walhouse and its peers on the same work and checks their results.",
    showDefaultValues = true,
    subcommands = {DistanceBench.class, NatsBench.class, SteadyBench.class},
    sortOptions = false)
public final class Bench implements Runnable {
  private static final String LEGEND =
      """
      Start: from the launch until the first change is visible. Drain: the rate from then on.
      Overall: the rate from the launch on. us: CPU microseconds for each change, from the launch on,
      in the contender's own process, ClickHouse and Postgres. MB: peak resident memory.
      Ratios are to MaterializedPostgreSQL, or of a copy to INSERT SELECT.
      Through Kafka, "own" is the worker and the broker, and ratios are to the Kafka engine.
      """;

  @Option(names = "--loads", split = ",", paramLabel = "LOAD")
  List<WritePattern> loads = List.of(WritePattern.BULK, WritePattern.OLTP, WritePattern.COPY);

  @Option(names = "--contenders", split = ",", paramLabel = "NAME")
  List<PipelineKind> contenders = List.of(PipelineKind.values());

  @Option(names = "--shape", description = "The table to use.")
  String shape = "orders";

  @Option(
      names = "--mapper",
      description = "Walhouse's mapper, for the shape orders: ${COMPLETION-CANDIDATES}.")
  MapperVariant mapper = MapperVariant.NONE;

  @Option(names = "--changes", description = "The size of each backlog.")
  int changes = 2_000_000;

  @Option(names = "--rows", description = "The size of the table to copy.")
  int rows = 4_000_000;

  @Option(names = "--repeats", description = "Trials of each contender; the median is shown.")
  int repeats = 1;

  @Option(
      names = "--warm",
      description = "Let each Kafka cluster carry a fifth as many changes first.")
  boolean warm;

  @Option(names = "--verify", description = "Time verify against the first copy, and nothing else.")
  boolean verify;

  @Option(
      names = "--jvm",
      paramLabel = "FLAG",
      description = "A further flag for the timed JVM of Walhouse. May be repeated.")
  List<String> jarFlags = new ArrayList<>();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Bench()).setCaseInsensitiveEnumValuesAllowed(true).execute(arguments));
  }

  @Override
  public void run() {
    require(
        changes > 0 && changes % WritePattern.STEP == 0,
        "--changes must be a positive multiple of " + WritePattern.STEP);
    require(
        rows > 0 && rows % WritePattern.STEP == 0,
        "--rows must be a positive multiple of " + WritePattern.STEP);
    require(repeats > 0, "--repeats must be at least 1");
    require(new TableShape(shape).exists(), "There is no shape named " + shape);
    require(
        mapper == MapperVariant.NONE || shape.equals("orders"), "--mapper needs the shape orders");
    if (verify) {
      for (int round = 0; round < repeats; round++) {
        System.out.println(VerifyTrial.run(work(WritePattern.COPY)).format());
      }
      return;
    }
    List<WritePattern> contested =
        loads.stream().filter(pattern -> !entrants(pattern).isEmpty()).toList();
    require(!contested.isEmpty(), "None of these contenders takes one of these loads");

    contested.forEach(pattern -> System.out.println(contest(pattern).format()));
    System.out.print(LEGEND);
  }

  /** The pipelines take turns, so that a change in the machine's speed affects them equally. */
  private ThroughputReport contest(WritePattern pattern) {
    var trials = new EnumMap<PipelineKind, List<Measurement>>(PipelineKind.class);
    List<PipelineKind> turns =
        Collections.nCopies(repeats, entrants(pattern)).stream().flatMap(List::stream).toList();
    ThroughputTrial.run(
        turns,
        work(pattern),
        (kind, trial) -> {
          System.err.printf(
              Locale.ROOT, "%s, %s: %,.0f/s overall%n", pattern, kind, trial.overallRate());
          trials.computeIfAbsent(kind, first -> new ArrayList<>()).add(trial);
        });
    return new ThroughputReport(work(pattern), trials);
  }

  private Workload work(WritePattern pattern) {
    return new Workload(
        new TableShape(shape),
        pattern,
        pattern.isBacklog() ? changes : rows,
        mapper,
        jarFlags,
        warm);
  }

  private List<PipelineKind> entrants(WritePattern pattern) {
    return contenders.stream().filter(kind -> kind.takes(pattern)).toList();
  }

  static void require(boolean condition, String message) {
    if (!condition) {
      throw new CommandLine.ParameterException(new CommandLine(new Bench()), message);
    }
  }
}
