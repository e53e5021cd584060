package io.walhouse.bench.nats;

import io.walhouse.bench.trial.MarkdownTable;
import io.walhouse.bench.trial.Measurement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code walhouse bench nats}. */
@Command(
    name = "nats",
    description = "Times Walhouse, a plain subscriber and the server's delivery alone.",
    showDefaultValues = true,
    mixinStandardHelpOptions = true,
    sortOptions = false)
public final class NatsBench implements Runnable {
  private static final MarkdownTable TABLE =
      new MarkdownTable("| %-20s | %10s | %5s | %6s | %6s | %7s | %6s |%n");

  @Option(names = "--loads", split = ",", paramLabel = "LOAD")
  List<NatsTrial.Load> loads = List.of(NatsTrial.Load.values());

  @Option(names = "--contenders", split = ",", paramLabel = "NAME")
  List<NatsTrial.Subscriber> contenders = List.of(NatsTrial.Subscriber.values());

  @Option(names = "--messages", description = "How many messages each trial has.")
  int messages = 3_000_000;

  @Option(names = "--repeats", description = "Trials of each contender; the median is shown.")
  int repeats = 1;

  @Option(names = "--jvm", paramLabel = "FLAG", description = "A further flag for Walhouse's JVM.")
  List<String> jarFlags = new ArrayList<>();

  @Override
  public void run() {
    for (NatsTrial.Load load : loads) {
      var trials = new EnumMap<NatsTrial.Subscriber, List<Measurement>>(NatsTrial.Subscriber.class);
      for (int round = 0; round < repeats; round++) {
        for (NatsTrial.Subscriber contender : contenders) {
          trials
              .computeIfAbsent(contender, first -> new ArrayList<>())
              .add(NatsTrial.run(contender, load, messages, jarFlags));
        }
      }
      print(load, trials);
    }
    System.out.println("us: CPU microseconds for each message. MB: peak resident memory.");
  }

  private void print(NatsTrial.Load load, Map<NatsTrial.Subscriber, List<Measurement>> trials) {
    System.out.printf(
        Locale.ROOT, "%n%s: %,d messages; ratios are to the plain subscriber%n%n", load, messages);
    System.out.print(
        TABLE.header("", "Messages/s", "Ratio", "Own us", "CH us", "NATS us", "Own MB"));
    double reference =
        Measurement.median(
            trials.getOrDefault(NatsTrial.Subscriber.PLAIN, List.of()), Measurement::drainRate);
    trials.forEach(
        (contender, own) ->
            System.out.print(
                TABLE.row(
                    contender.title,
                    cell(0, own, Measurement::drainRate),
                    cell(2, own, trial -> trial.drainRate() / reference),
                    cell(2, own, trial -> trial.cpu().own()),
                    cell(2, own, trial -> trial.cpu().clickHouse()),
                    cell(2, own, trial -> trial.cpu().source()),
                    cell(0, own, Measurement::ownMemory))));
  }

  private static String cell(
      int decimals, List<Measurement> trials, ToDoubleFunction<Measurement> figure) {
    return MarkdownTable.cell(decimals, Measurement.median(trials, figure));
  }
}
