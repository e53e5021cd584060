package io.walhouse.sink.client;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** The sink's background threads. */
public final class Threads {
  private Threads() {}

  /** Daemon threads that drop whatever is scheduled after their shutdown. */
  public static ScheduledExecutorService scheduler(String name, int count) {
    var scheduler =
        new ScheduledThreadPoolExecutor(
            count,
            task -> {
              Thread thread = new Thread(task, name);
              thread.setDaemon(true);
              return thread;
            },
            new ThreadPoolExecutor.DiscardPolicy());
    scheduler.setRemoveOnCancelPolicy(true);
    return scheduler;
  }
}
