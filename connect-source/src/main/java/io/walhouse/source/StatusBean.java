package io.walhouse.source;

import io.walhouse.source.pipeline.LagClock;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.wal.Slot;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Shows a source's status on JMX. */
record StatusBean(Supplier<Source.Status> status) implements SourceStatusMXBean {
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
    Slot slot = status.get().slot();
    return slot == null ? -1 : slot.retained();
  }

  @Override
  public long getActiveBackfills() {
    Checkpoint stored = status.get().stored();
    return stored == null
        ? -1
        : stored.state().jobs().all().stream().filter(job -> job.status().isActive()).count();
  }
}
