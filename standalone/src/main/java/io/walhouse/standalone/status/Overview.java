package io.walhouse.standalone.status;

import static java.util.Comparator.comparing;

import io.walhouse.contract.Op;
import io.walhouse.contract.Release;
import io.walhouse.sink.SinkStatus;
import io.walhouse.standalone.api.JobJson;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The status and history of some sources. Of several, it reports the worst. */
final class Overview {
  private final long started = System.currentTimeMillis();
  private final History history = new History();
  private final List<Probe> probes;
  private final Warnings warnings;
  private final boolean namesJobs;
  private volatile Report.@Nullable Trouble lastTrouble;

  /** {@code all} are those of the process, which decide how the backfill routes name a job. */
  Overview(List<Probe> probes, List<Probe> all, Warnings warnings) {
    this.probes = probes;
    this.warnings = warnings;
    namesJobs = all.stream().filter(Probe::postgres).count() > 1;
  }

  /** That of its first source. */
  String name() {
    return probes.get(0).name();
  }

  List<Reading> read() {
    List<Reading> readings = probes.stream().map(Probe::read).toList();
    Report.Trouble trouble = trouble(readings);
    if (trouble != null) {
      lastTrouble = trouble;
    }
    return readings;
  }

  Phase phase() {
    return worst(read()).phase();
  }

  List<History.Point> history() {
    return history.points();
  }

  void sample() {
    List<Reading> readings = read();
    history.add(
        readings.stream().mapToLong(Reading::rows).sum(),
        Report.Source.highest(sources(readings), Report.Source::lagSeconds));
  }

  Report report() {
    List<Reading> readings = read();
    List<Report.Source> sources = sources(readings);
    return new Report(
        Release.version(),
        System.currentTimeMillis(),
        started,
        worst(readings).phase(),
        Report.Source.highest(sources, Report.Source::lagSeconds),
        Report.Source.highest(sources, Report.Source::lagBytes),
        Report.Source.highest(sources, Report.Source::retainedWalBytes),
        history.rowsPerSecond(),
        readings.stream().mapToLong(reading -> reading.sink().badRecords()).sum(),
        sources.size() > 1 ? sources : null,
        trouble(readings),
        lastTrouble,
        readings.stream().flatMap(this::tables).sorted(comparing(Report.Table::name)).toList(),
        JobJson.merge(
            readings.stream()
                .map(
                    reading ->
                        JobJson.latestFirst(reading.jobs(), namesJobs ? reading.source() : null))
                .toList()),
        readings.stream()
            .flatMap(reading -> reading.sink().notices().stream())
            .filter(SinkStatus.Notice::schemaChange)
            // Each change of a table is followed by one of its view, which tells nothing more.
            .filter(notice -> !notice.text().startsWith("CREATE OR REPLACE VIEW"))
            .map(notice -> new Report.Note(notice.timeMillis(), notice.text()))
            .sorted(comparing(Report.Note::time).reversed())
            .toList(),
        warnings.latestFirst());
  }

  private static Reading worst(List<Reading> readings) {
    return readings.stream().min(comparing(Reading::phase)).orElseThrow();
  }

  private static Report.@Nullable Trouble trouble(List<Reading> readings) {
    Reading worst = worst(readings);
    Report.Trouble trouble = worst.trouble();
    return trouble == null || readings.size() == 1
        ? trouble
        : new Report.Trouble(
            trouble.time(), "Source " + worst.source() + ": " + trouble.what(), trouble.cure());
  }

  private static List<Report.Source> sources(List<Reading> readings) {
    return readings.stream()
        .map(
            one ->
                Report.Source.of(
                    one.source(), one.phase(), one.lagSeconds(), one.slot(), one.trouble()))
        .toList();
  }

  private Stream<Report.Table> tables(Reading reading) {
    return reading.sink().destinations().stream()
        .map(
            written ->
                new Report.Table(
                    probes.size() > 1 ? reading.source() : null,
                    written.database() + "." + written.table(),
                    Reading.rows(written, Op.READ),
                    Reading.rows(written, Op.INSERT),
                    Reading.rows(written, Op.UPDATE),
                    Reading.rows(written, Op.DELETE),
                    written.lastCommitMicros() == 0 ? null : written.lastCommitMicros() / 1000));
  }
}
