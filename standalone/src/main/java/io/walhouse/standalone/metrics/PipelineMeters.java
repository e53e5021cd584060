package io.walhouse.standalone.metrics;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Op;
import io.walhouse.contract.TableHold;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.source.api.JobStatus;
import io.walhouse.source.api.SlotReport;
import io.walhouse.standalone.status.PipelineMonitor;
import io.walhouse.standalone.status.PipelineState;
import io.walhouse.standalone.status.PipelineStatus;
import io.walhouse.standalone.status.StoredDeadLetters;
import java.util.Locale;

/** The meters of every pipeline. What is not known is left out, and never shown as zero. */
public final class PipelineMeters {
  private final MeterCollector meters;
  private final String source;

  private PipelineMeters(MeterCollector meters, String source) {
    this.meters = meters;
    this.source = source;
  }

  public static void write(PipelineMonitor monitor, MeterCollector meters) {
    monitor
        .read()
        .forEach(pipeline -> new PipelineMeters(meters, pipeline.source()).write(pipeline));
    StoredDeadLetters deadLetters = monitor.deadLetters();
    if (deadLetters != null) {
      meters.gauge(
          "walhouse_stored_dead_letters",
          "Records in the dead letter table",
          (double) deadLetters.total());
    }
  }

  private void write(PipelineStatus pipeline) {
    for (PipelineState state : PipelineState.values()) {
      meters.gauge(
          "walhouse_state",
          "1 for the state that the pipeline is in",
          state == pipeline.state() ? 1 : 0,
          "source",
          source,
          "state",
          label(state));
    }
    gauge("walhouse_ready", "1 while changes are flowing", pipeline.state().isReady() ? 1 : 0);
    gauge("walhouse_held_tables", "Tables that wait for a fix", pipeline.holds().size());
    pipeline.holds().forEach(this::write);
    gauge("walhouse_left_tables", "Tables that are no longer replicated", pipeline.left().size());
    gauge(
        "walhouse_mapper_refused",
        "1 while a changed mapper is not in force",
        pipeline.mapperProblem() == null ? 0 : 1);
    Double lag = pipeline.lagSeconds();
    if (lag != null) {
      gauge("walhouse_lag_seconds", "Age of the oldest WAL that is not in ClickHouse", lag);
    }
    SlotReport slot = pipeline.slot();
    if (slot != null) {
      gauge("walhouse_lag_bytes", "WAL after the slot's confirmed position", slot.lagBytes());
      gauge("walhouse_retained_wal_bytes", "WAL that the slot keeps on disk", slot.retainedBytes());
    }
    for (JobStatus status : JobStatus.values()) {
      long count = pipeline.jobs().stream().filter(job -> job.status() == status).count();
      meters.gauge(
          "walhouse_backfill_jobs",
          "Backfill jobs",
          (double) count,
          "source",
          source,
          "status",
          label(status));
    }
    SinkStatus sink = pipeline.sink();
    gauge("walhouse_buffered_bytes", "Encoded rows that wait for ClickHouse", sink.bufferedBytes());
    meters.counter(
        "walhouse_retries",
        "Requests to ClickHouse that were repeated",
        (double) sink.retries(),
        "source",
        source);
    meters.counter(
        "walhouse_dead_letters",
        "Records that were set aside",
        (double) sink.badRecords(),
        "source",
        source);
    sink.destinations().forEach(this::write);
  }

  private void write(TableHold hold) {
    String[] labels = {
      "source", source, "table", requireNonNullElse(hold.destination(), hold.table().toString())
    };
    meters.gauge(
        "walhouse_held_since_timestamp_seconds",
        "When the table's hold began",
        hold.sinceMillis() / 1e3,
        labels);
    meters.gauge(
        "walhouse_held_changes",
        "Changes in the held table's backlog",
        (double) hold.waitingChanges(),
        labels);
  }

  private void write(SinkStatus.Written written) {
    String table = PipelineStatus.name(written);
    for (Op op : Op.values()) {
      if (op.isRow()) {
        meters.counter(
            "walhouse_rows",
            "Row changes that ClickHouse has confirmed",
            (double) PipelineStatus.rows(written, op),
            "source",
            source,
            "table",
            table,
            "op",
            label(op));
      }
    }
    String[] labels = {"source", source, "table", table};
    meters.counter("walhouse_inserts", "INSERT requests", (double) written.inserts(), labels);
    meters.counter("walhouse_written_bytes", "Bytes inserted", (double) written.bytes(), labels);
    if (written.lastCommitMicros() > 0) {
      meters.gauge(
          "walhouse_last_change_timestamp_seconds",
          "When the source made the latest confirmed change",
          written.lastCommitMicros() / 1e6,
          labels);
    }
  }

  private void gauge(String name, String help, Number value) {
    meters.gauge(name, help, value.doubleValue(), "source", source);
  }

  private static String label(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
