package io.walhouse.standalone.status;

import static java.util.Comparator.comparing;

import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.standalone.backfill.JobJson;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The status and history of some sources. Of several, it reports the worst. */
final class StatusOverview {
  private final long started = System.currentTimeMillis();
  private final StatusHistory history = new StatusHistory();
  private final List<PipelineProbe> probes;
  private final RecentWarnings warnings;
  private final ClickHouseWatch clickHouse;
  private final boolean namesJobs;
  private volatile StatusReport.@Nullable Trouble lastTrouble;

  /**
   * {@code all} are the probes of the whole process. With several Postgres sources there, a job's
   * id includes its source.
   */
  StatusOverview(
      List<PipelineProbe> probes,
      List<PipelineProbe> all,
      RecentWarnings warnings,
      ClickHouseWatch clickHouse) {
    this.clickHouse = clickHouse;
    this.probes = probes;
    this.warnings = warnings;
    namesJobs = all.stream().filter(PipelineProbe::postgres).count() > 1;
  }

  /** The name of its first source. */
  String name() {
    return probes.get(0).name();
  }

  List<PipelineStatus> read() {
    List<PipelineStatus> statuses = probes.stream().map(PipelineProbe::read).toList();
    StatusReport.Trouble trouble = trouble(statuses);
    // That a start had to wait is no error.
    if (trouble != null && worst(statuses).state() != PipelineState.STARTING) {
      lastTrouble = trouble;
    }
    return statuses;
  }

  PipelineState state() {
    return worst(read()).state();
  }

  List<StatusHistory.Point> history() {
    return history.points();
  }

  void sample() {
    List<PipelineStatus> statuses = read();
    history.add(
        statuses.stream().mapToLong(PipelineStatus::totalRows).sum(),
        StatusReport.Source.highest(sources(statuses), StatusReport.Source::lagSeconds));
  }

  StatusReport report() {
    List<PipelineStatus> statuses = read();
    List<StatusReport.Source> sources = sources(statuses);
    return new StatusReport(
        ReleaseVersion.version(),
        System.currentTimeMillis(),
        started,
        worst(statuses).state(),
        StatusReport.Source.highest(sources, StatusReport.Source::lagSeconds),
        StatusReport.Source.highest(sources, StatusReport.Source::lagBytes),
        StatusReport.Source.highest(sources, StatusReport.Source::retainedWalBytes),
        worst(statuses).state() == PipelineState.FAILED ? 0 : history.rowsPerSecond(),
        statuses.stream().mapToLong(status -> status.sink().badRecords()).sum(),
        clickHouse.deadLetters(),
        sources.size() > 1 ? sources : null,
        trouble(statuses),
        lastTrouble,
        statuses.stream()
            .flatMap(
                status -> status.holds().stream().map(hold -> HoldReport.of(label(status), hold)))
            .sorted(comparing(HoldReport::since))
            .toList(),
        statuses.stream()
            .flatMap(
                status ->
                    status.left().stream()
                        .map(table -> StatusReport.LeftTable.of(label(status), table)))
            .toList(),
        statuses.stream()
            .map(PipelineStatus::mapperProblem)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null),
        IntStream.range(0, probes.size())
            .boxed()
            .flatMap(
                i ->
                    TableStatus.of(
                        statuses.get(i), label(statuses.get(i)), probes.get(i).rates()::of))
            .sorted(comparing(TableStatus::name))
            .toList(),
        JobJson.merge(
            statuses.stream()
                .map(
                    status ->
                        JobJson.latestFirst(status.jobs(), namesJobs ? status.source() : null))
                .toList()),
        statuses.stream()
            .flatMap(status -> SchemaChangeReport.of(status.sink().notices()).stream())
            .sorted(comparing(SchemaChangeReport::time).reversed())
            .toList(),
        statuses.stream().mapToLong(status -> status.sink().omittedSchemaChanges()).sum(),
        warnings.latestFirst());
  }

  private static PipelineStatus worst(List<PipelineStatus> statuses) {
    return statuses.stream().min(comparing(PipelineStatus::state)).orElseThrow();
  }

  private static StatusReport.@Nullable Trouble trouble(List<PipelineStatus> statuses) {
    PipelineStatus worst = worst(statuses);
    StatusReport.Trouble trouble = worst.trouble();
    return trouble == null || statuses.size() == 1
        ? trouble
        : new StatusReport.Trouble(
            trouble.time(), "Source " + worst.source() + ": " + trouble.what(), trouble.cure());
  }

  private static List<StatusReport.Source> sources(List<PipelineStatus> statuses) {
    return statuses.stream()
        .map(
            one ->
                StatusReport.Source.of(
                    one.source(), one.state(), one.lagSeconds(), one.slot(), one.trouble()))
        .toList();
  }

  private @Nullable String label(PipelineStatus status) {
    return probes.size() > 1 ? status.source() : null;
  }
}
