package io.walhouse.sink;

import io.walhouse.sink.host.SinkStatus;
import java.util.function.Supplier;

/** Shows a task's status on JMX. */
record SinkStatusBean(Supplier<SinkStatus> status) implements SinkStatusMXBean {
  @Override
  public SinkStatus getStatus() {
    return status.get();
  }

  @Override
  public long getBufferedBytes() {
    return getStatus().bufferedBytes();
  }

  @Override
  public long getRetries() {
    return getStatus().retries();
  }

  @Override
  public long getDeadLetters() {
    return getStatus().badRecords();
  }

  @Override
  public long getHeldTables() {
    return getStatus().holds().size();
  }

  @Override
  public long getRows() {
    return getStatus().destinations().stream()
        .flatMap(written -> written.rows().values().stream())
        .mapToLong(Long::longValue)
        .sum();
  }
}
