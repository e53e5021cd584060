package io.walhouse.source;

import io.walhouse.contract.TableHold;
import io.walhouse.source.api.BlockingTransaction;
import io.walhouse.source.api.ReplicationLag;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.api.SourceStatus;
import io.walhouse.source.api.StateReport;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Shows a source's status on JMX. */
record SourceStatusBean(Supplier<SourceStatus> status) implements SourceStatusMXBean {
  @Override
  public @Nullable String getWaitingFor() {
    SourceStatus now = status.get();
    BlockingTransaction blocker = now.blocker();
    return blocker == null ? now.waitingFor() : blocker.what();
  }

  @Override
  public long getLagMillis() {
    ReplicationLag lag = status.get().lag();
    return lag == null ? -1 : lag.age().toMillis();
  }

  @Override
  public long getRetainedBytes() {
    SlotReport slot = status.get().slot();
    return slot == null ? -1 : slot.retainedBytes();
  }

  @Override
  public long getHeldTables() {
    return getHolds().size();
  }

  @Override
  public List<TableHold> getHolds() {
    StateReport stored = status.get().stored();
    return stored == null ? List.of() : stored.holds();
  }

  @Override
  public long getActiveBackfills() {
    StateReport stored = status.get().stored();
    return stored == null
        ? -1
        : stored.jobs().stream().filter(job -> job.status().isActive()).count();
  }
}
