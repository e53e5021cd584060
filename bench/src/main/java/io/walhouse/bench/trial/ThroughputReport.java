package io.walhouse.bench.trial;

import static io.walhouse.bench.trial.MarkdownTable.cell;
import static io.walhouse.bench.trial.Measurement.median;

import io.walhouse.bench.pipeline.PipelineKind;
import io.walhouse.bench.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** One load's trials as a Markdown table of medians. */
public record ThroughputReport(Workload work, Map<PipelineKind, List<Measurement>> trials) {
  private static final MarkdownTable TABLE =
      new MarkdownTable("| %-26s | %8s | %9s | %5s | %9s | %5s | %6s | %6s | %6s | %6s | %6s |%n");

  public String format() {
    var text = new StringBuilder("%n%s%n%n".formatted(work));
    text.append(
        TABLE.header(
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
    trials.forEach((kind, measurements) -> text.append(row(kind, measurements)));
    return text.toString();
  }

  private String row(PipelineKind kind, List<Measurement> own) {
    return TABLE.row(
        kind.title(),
        cell(2, median(own, Measurement::startUp)),
        cell(0, median(own, Measurement::drainRate)),
        ratio(kind, own, Measurement::drainRate),
        cell(0, median(own, Measurement::overallRate)),
        ratio(kind, own, Measurement::overallRate),
        cell(1, median(own, trial -> trial.cpu().own())),
        cell(1, median(own, trial -> trial.cpu().clickHouse())),
        cell(1, median(own, trial -> trial.cpu().source())),
        cell(0, median(own, Measurement::ownMemory)),
        cell(0, median(own, Measurement::clickHouseMemory)));
  }

  private String ratio(
      PipelineKind kind, List<Measurement> own, ToDoubleFunction<Measurement> rate) {
    List<Measurement> reference = trials.getOrDefault(kind.peer(work.pattern()), List.of());
    return cell(2, median(own, rate) / median(reference, rate));
  }
}
