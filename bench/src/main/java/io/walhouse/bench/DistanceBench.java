package io.walhouse.bench;

import io.walhouse.bench.trial.DistanceTrial;
import io.walhouse.bench.trial.MarkdownTable;
import io.walhouse.bench.workload.MapperVariant;
import io.walhouse.bench.workload.TableShape;
import io.walhouse.bench.workload.Workload;
import io.walhouse.bench.workload.WritePattern;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code walhouse bench distance}. */
@Command(
    name = "distance",
    description = "Compares the speed with a far server to that with both servers near.",
    showDefaultValues = true,
    mixinStandardHelpOptions = true,
    sortOptions = false)
final class DistanceBench implements Runnable {
  private static final MarkdownTable TABLE =
      new MarkdownTable("| %-35s | %7s | %15s | %5s | %17s | %5s |%n");

  @Option(names = "--round-trip", description = "Milliseconds to a far server and back.")
  int roundTrip = 100;

  @Option(names = "--shape", description = "The table to copy and verify.")
  String shape = "orders";

  @Option(names = "--rows", description = "The size of that table; 0 leaves it out.")
  int rows = 4_000_000;

  @Option(
      names = "--changes",
      description = "The size of the backlog with re-reads; 0 leaves it out.")
  int changes = 1_000_000;

  @Option(
      names = "--far",
      split = ",",
      paramLabel = "SERVER",
      description = "Each is far in one trial.")
  List<DistanceTrial.Far> far = List.of(DistanceTrial.Far.POSTGRES, DistanceTrial.Far.CLICKHOUSE);

  @Option(
      names = "--jvm",
      paramLabel = "FLAG",
      description = "A further flag for the timed JVMs. May be repeated.")
  List<String> jarFlags = new ArrayList<>();

  @Override
  public void run() {
    Bench.require(
        rows >= 0
            && rows % WritePattern.STEP == 0
            && changes >= 0
            && changes % WritePattern.STEP == 0
            && rows + changes > 0,
        "--rows and --changes must be multiples of " + WritePattern.STEP + ", and not both 0");
    Bench.require(roundTrip >= 0, "--round-trip must not be negative");
    Bench.require(new TableShape(shape).exists(), "There is no shape named " + shape);
    System.out.print(measure());
    System.out.println(
        "Each time counts from a launch. A ratio is the near time divided by the far one.");
  }

  String measure() {
    var seconds =
        new EnumMap<DistanceTrial.Step, Map<DistanceTrial.Far, Double>>(DistanceTrial.Step.class);
    Consumer<DistanceTrial.Timing> results =
        timing -> {
          System.err.printf(
              Locale.ROOT, "%s, %s far: %.1f s%n", timing.step(), timing.far(), timing.seconds());
          seconds
              .computeIfAbsent(timing.step(), step -> new EnumMap<>(DistanceTrial.Far.class))
              .put(timing.far(), timing.seconds());
        };
    List<DistanceTrial.Far> places =
        Stream.concat(Stream.of(DistanceTrial.Far.NEITHER), far.stream()).distinct().toList();
    if (rows > 0) {
      DistanceTrial.ofTable(
          work(shape, WritePattern.COPY, rows), places, Duration.ofMillis(roundTrip), results);
    }
    if (changes > 0) {
      DistanceTrial.ofBacklog(
          work("toasted", WritePattern.UPDATES, changes),
          places,
          Duration.ofMillis(roundTrip),
          results);
    }
    var table =
        new StringBuilder(
            TABLE.header(
                "Step", "Near, s", "Far Postgres, s", "Ratio", "Far ClickHouse, s", "Ratio"));
    seconds.forEach((step, times) -> table.append(row(step, times)));
    return table.toString();
  }

  private Workload work(String table, WritePattern pattern, int size) {
    return new Workload(new TableShape(table), pattern, size, MapperVariant.NONE, jarFlags, false);
  }

  private static String row(DistanceTrial.Step step, Map<DistanceTrial.Far, Double> times) {
    double near = times.getOrDefault(DistanceTrial.Far.NEITHER, Double.NaN);
    double postgres = times.getOrDefault(DistanceTrial.Far.POSTGRES, Double.NaN);
    double clickHouse = times.getOrDefault(DistanceTrial.Far.CLICKHOUSE, Double.NaN);
    return TABLE.row(
        step.title(),
        MarkdownTable.cell(1, near),
        MarkdownTable.cell(1, postgres),
        MarkdownTable.cell(2, near / postgres),
        MarkdownTable.cell(1, clickHouse),
        MarkdownTable.cell(2, near / clickHouse));
  }
}
