package io.walhouse.sink;

import io.walhouse.sink.host.SinkStatus;

/** A sink task on JMX. */
public interface SinkStatusMXBean {
  SinkStatus getStatus();

  long getBufferedBytes();

  long getRetries();

  long getRows();
}
