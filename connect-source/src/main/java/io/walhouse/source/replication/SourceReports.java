package io.walhouse.source.replication;

import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.JobStatus;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableReport;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceHold;
import io.walhouse.source.state.TableFingerprint;
import io.walhouse.source.wal.ReplicationSlot;
import java.time.Instant;
import java.util.List;

/** Turns the source's own state into the read-only reports that others see. */
public final class SourceReports {
  private SourceReports() {}

  public static StateReport of(ReplicationState state) {
    return new StateReport(
        state.revision(),
        state.history().epoch(),
        state.history().resync(),
        state.tables().keySet().stream().sorted().map(oid -> of(oid, state.table(oid))).toList(),
        state.jobs().all().stream().map(SourceReports::of).toList(),
        state.holds().stream().map(SourceHold::toReport).toList(),
        state.left());
  }

  public static TableReport of(long oid, TableFingerprint table) {
    return new TableReport(
        oid,
        table.name(),
        table.firstName(),
        table.keyNames(),
        table.hidesKey(),
        table.mapping() + "/" + table.columnRules(),
        table.formerNames());
  }

  public static SlotReport of(ReplicationSlot slot) {
    return new SlotReport(slot.pid() != 0, slot.behind(), slot.retained());
  }

  private static JobReport of(BackfillJob job) {
    BackfillJob.Progress progress = job.progress();
    return new JobReport(
        job.id(),
        job.table(),
        job.name(),
        List.copyOf(job.destinations()),
        List.copyOf(job.key()),
        List.copyOf(job.keys()),
        JobStatus.valueOf(job.status().name()),
        progress.marker(),
        List.copyOf(progress.cursor()),
        progress.processed(),
        Math.max(progress.total(), progress.processed()),
        job.error(),
        Instant.ofEpochMilli(job.created()),
        Instant.ofEpochMilli(job.updated()));
  }
}
