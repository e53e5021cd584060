package io.walhouse.sink;

/** A sink task on JMX. */
public interface SinkStatusMXBean {
  SinkStatus getStatus();

  long getBufferedBytes();

  long getRetries();

  long getRows();
}
