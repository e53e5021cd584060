package io.walhouse.bench;

import static io.walhouse.bench.Grid.cell;
import static io.walhouse.bench.Measurement.median;

import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** One load's trials as a Markdown table of medians. */
record Report(Work work, Map<Contender, List<Measurement>> trials) {
  private static final Grid GRID =
      new Grid("| %-26s | %8s | %9s | %5s | %9s | %5s | %6s | %6s | %6s | %6s | %6s |%n");

  String format() {
    var text = new StringBuilder("%n%s%n%n".formatted(work));
    text.append(
        GRID.header(
            "",
            "Start, s",
            "Drain/s",
            "Ratio",
            "Overall/s",
            "Ratio",
            "Own us",
            "CH us",
            "PG us",
            "Own MB",
            "CH MB"));
    trials.forEach((contender, measurements) -> text.append(row(contender, measurements)));
    return text.toString();
  }

  private String row(Contender contender, List<Measurement> own) {
    return GRID.row(
        contender.title(),
        cell(2, median(own, Measurement::startUp)),
        cell(0, median(own, Measurement::drainRate)),
        ratio(contender, own, Measurement::drainRate),
        cell(0, median(own, Measurement::overallRate)),
        ratio(contender, own, Measurement::overallRate),
        cell(1, median(own, trial -> trial.cpu().own())),
        cell(1, median(own, trial -> trial.cpu().clickHouse())),
        cell(1, median(own, trial -> trial.cpu().source())),
        cell(0, median(own, Measurement::ownMemory)),
        cell(0, median(own, Measurement::clickHouseMemory)));
  }

  private String ratio(
      Contender contender, List<Measurement> own, ToDoubleFunction<Measurement> rate) {
    List<Measurement> reference = trials.getOrDefault(contender.peer(work.load()), List.of());
    return cell(2, median(own, rate) / median(reference, rate));
  }
}
