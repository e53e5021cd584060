package io.walhouse.source.nats;

import io.walhouse.contract.runtime.DaemonThreads;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs dropped messages every few seconds, also while the host does not poll. */
final class DropLogger implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DropLogger.class);
  private static final long INTERVAL_MILLIS = 2000;

  private final ScheduledExecutorService timer = DaemonThreads.scheduler("walhouse-nats-drops", 1);
  private final MessageBuffer buffer;
  private List<SubjectStatus> reported;

  DropLogger(MessageBuffer buffer) {
    this.buffer = buffer;
    reported = buffer.status();
    var unused =
        timer.scheduleWithFixedDelay(
            this::logNewDrops, INTERVAL_MILLIS, INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
  }

  private synchronized void logNewDrops() {
    List<SubjectStatus> current = buffer.status();
    for (int i = 0; i < current.size(); i++) {
      SubjectStatus now = current.get(i);
      long more = now.dropped() - reported.get(i).dropped();
      if (more > 0) {
        LOG.error(
            "Dropped {} messages of subject {}, {} in all: the buffer is full, since the destination is down or too slow. A JetStream stream would keep them.",
            more,
            now.subject(),
            now.dropped());
      }
    }
    reported = current;
  }

  @Override
  public void close() {
    timer.shutdown();
    logNewDrops();
  }
}
