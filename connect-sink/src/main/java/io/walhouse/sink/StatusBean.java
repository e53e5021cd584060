package io.walhouse.sink;

import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.connect.errors.ConnectException;

/** Shows a task's status on JMX. */
final class StatusBean implements SinkStatusMXBean {
  private static final AtomicInteger TASKS = new AtomicInteger();

  private final ObjectName name;
  private final Supplier<SinkStatus> status;

  private StatusBean(ObjectName name, Supplier<SinkStatus> status) {
    this.name = name;
    this.status = status;
  }

  static StatusBean register(String connector, Supplier<SinkStatus> status) {
    try {
      var name =
          new ObjectName(
              "io.walhouse:type=sink,connector=%s,task=%d"
                  .formatted(ObjectName.quote(connector), TASKS.getAndIncrement()));
      var bean = new StatusBean(name, status);
      ManagementFactory.getPlatformMBeanServer().registerMBean(bean, name);
      return bean;
    } catch (JMException e) {
      throw new ConnectException(e);
    }
  }

  void unregister() {
    try {
      ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
    } catch (JMException e) {
      throw new ConnectException(e);
    }
  }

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
  public long getRows() {
    return getStatus().destinations().stream()
        .flatMap(written -> written.rows().values().stream())
        .mapToLong(Long::longValue)
        .sum();
  }
}
