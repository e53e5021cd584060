package io.walhouse.sink;

import io.walhouse.sink.host.SinkStatus;

/** A sink task on JMX. */
public interface SinkStatusMXBean {
  SinkStatus getStatus();

  long getBufferedBytes();

  long getRetries();

  long getRows();

  long getDeadLetters();

  /** How many destinations the task holds. The status has their causes and fixes. */
  long getHeldTables();
}
