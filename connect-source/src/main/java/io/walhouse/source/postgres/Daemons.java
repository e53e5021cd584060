package io.walhouse.source.postgres;

import java.util.concurrent.ThreadFactory;

/** Threads that wait on Postgres, and must not keep the JVM alive. */
public final class Daemons {
  private Daemons() {}

  public static ThreadFactory named(String name) {
    return work -> {
      Thread thread = new Thread(work, name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
