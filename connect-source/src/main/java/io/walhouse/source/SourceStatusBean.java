package io.walhouse.source;

import io.walhouse.source.replication.LagClock;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Shows a source's status on JMX. */
record SourceStatusBean(Supplier<PostgresSource.Status> status) implements SourceStatusMXBean {
  @Override
  public @Nullable String getWaitingFor() {
    return status.get().waitingFor();
  }

  @Override
  public long getLagMillis() {
    LagClock.Lag lag = status.get().lag();
    return lag == null ? -1 : lag.age().toMillis();
  }

  @Override
  public long getRetainedBytes() {
    ReplicationSlot slot = status.get().slot();
    return slot == null ? -1 : slot.retained();
  }

  @Override
  public long getActiveBackfills() {
    SourceOffset stored = status.get().stored();
    return stored == null
        ? -1
        : stored.state().jobs().all().stream().filter(job -> job.status().isActive()).count();
  }
}
