package io.walhouse.standalone.status;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;

import io.walhouse.contract.Op;
import io.walhouse.contract.Release;
import io.walhouse.sink.SinkStatus;
import io.walhouse.source.PostgresSourceConnector;
import io.walhouse.source.postgres.Daemons;
import io.walhouse.source.wal.Slot;
import io.walhouse.standalone.api.JobJson;
import io.walhouse.standalone.config.Connector;
import io.walhouse.standalone.engine.Host;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Watches the hosts of this process. Of several, it reports the worst. */
public final class Monitor {
  private final long started = System.currentTimeMillis();
  private final List<Probe> probes = new ArrayList<>();
  private final Warnings warnings = Warnings.listen();
  private final History history = new History();
  private volatile Report.@Nullable Trouble lastTrouble;

  private Monitor() {}

  /** {@code hosts} has one for each source. */
  public static Monitor start(List<Connector> sources, List<Host> hosts) {
    Monitor monitor = new Monitor();
    for (int i = 0; i < hosts.size(); i++) {
      boolean postgres = sources.get(i).type() == PostgresSourceConnector.class;
      monitor.probes.add(
          new Probe(sources.get(i).name(), postgres, hosts.get(i), monitor.warnings));
    }
    long step = History.STEP.toMillis();
    var unused =
        Executors.newSingleThreadScheduledExecutor(Daemons.named("walhouse-monitor"))
            .scheduleWithFixedDelay(monitor::sample, step, step, TimeUnit.MILLISECONDS);
    return monitor;
  }

  public boolean hasPostgres() {
    return probes.stream().anyMatch(Probe::postgres);
  }

  public List<Reading> read() {
    List<Reading> readings = probes.stream().map(Probe::read).toList();
    Report.Trouble trouble = worst(readings).trouble();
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

  Report report() {
    List<Reading> readings = read();
    List<Slot> slots = readings.stream().map(Reading::slot).filter(Objects::nonNull).toList();
    Reading worst = worst(readings);
    return new Report(
        Release.version(),
        System.currentTimeMillis(),
        started,
        worst.phase(),
        lag(readings),
        slots.stream().map(Slot::behind).max(naturalOrder()).orElse(null),
        slots.stream().map(Slot::retained).max(naturalOrder()).orElse(null),
        history.rowsPerSecond(),
        readings.stream().mapToLong(reading -> reading.sink().badRecords()).sum(),
        worst.trouble(),
        lastTrouble,
        ofSinks(readings, SinkStatus::destinations)
            .map(Monitor::table)
            .sorted(comparing(Report.Table::name))
            .toList(),
        // Job ids are a source's own, and the backfill routes serve the first Postgres source.
        JobJson.latestFirst(
            readings.stream()
                .filter(reading -> reading.source().equals(firstPostgres()))
                .flatMap(reading -> reading.jobs().stream())),
        ofSinks(readings, SinkStatus::notices)
            .filter(SinkStatus.Notice::schemaChange)
            // Each change of a table is followed by one of its view, which tells nothing more.
            .filter(notice -> !notice.text().startsWith("CREATE OR REPLACE VIEW"))
            .map(notice -> new Report.Note(notice.timeMillis(), notice.text()))
            .sorted(comparing(Report.Note::time).reversed())
            .toList(),
        warnings.latestFirst());
  }

  private @Nullable String firstPostgres() {
    return probes.stream().filter(Probe::postgres).map(Probe::name).findFirst().orElse(null);
  }

  private void sample() {
    List<Reading> readings = read();
    history.add(readings.stream().mapToLong(Reading::rows).sum(), lag(readings));
  }

  private static Reading worst(List<Reading> readings) {
    return readings.stream().min(comparing(Reading::phase)).orElseThrow();
  }

  private static @Nullable Double lag(List<Reading> readings) {
    return readings.stream()
        .map(Reading::lagSeconds)
        .filter(Objects::nonNull)
        .max(naturalOrder())
        .orElse(null);
  }

  private static <T> Stream<T> ofSinks(List<Reading> readings, Function<SinkStatus, List<T>> part) {
    return readings.stream().flatMap(reading -> part.apply(reading.sink()).stream());
  }

  private static Report.Table table(SinkStatus.Written written) {
    return new Report.Table(
        written.database() + "." + written.table(),
        Reading.rows(written, Op.READ),
        Reading.rows(written, Op.INSERT),
        Reading.rows(written, Op.UPDATE),
        Reading.rows(written, Op.DELETE),
        written.lastCommitMicros() == 0 ? null : written.lastCommitMicros() / 1000);
  }
}
