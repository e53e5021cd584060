package io.walhouse.sink;

/** Registered as {@code io.walhouse:type=sink,connector="NAME",task=N}. */
public interface SinkStatusMXBean {
  SinkStatus getStatus();

  long getBufferedBytes();

  long getRetries();

  long getRows();
}
