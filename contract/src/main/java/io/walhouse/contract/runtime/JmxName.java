package io.walhouse.contract.runtime;

import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.connect.errors.ConnectException;

/** A task's bean on JMX, as {@code io.walhouse:type=TYPE,connector="NAME",task=N}. */
public record JmxName(ObjectName name) {
  private static final AtomicInteger TASKS = new AtomicInteger();

  public static JmxName register(String type, String connector, Object bean) {
    try {
      var name =
          new ObjectName(
              "io.walhouse:type=%s,connector=%s,task=%d"
                  .formatted(type, ObjectName.quote(connector), TASKS.getAndIncrement()));
      ManagementFactory.getPlatformMBeanServer().registerMBean(bean, name);
      return new JmxName(name);
    } catch (JMException e) {
      throw new ConnectException(e);
    }
  }

  public void unregister() {
    try {
      ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
    } catch (JMException e) {
      throw new ConnectException(e);
    }
  }
}
