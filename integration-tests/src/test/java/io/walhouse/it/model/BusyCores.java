package io.walhouse.it.model;

import io.walhouse.testkit.Waits;

/** Threads that do nothing but take CPU time, {@link Waits#LOAD} for each core. */
final class BusyCores implements AutoCloseable {
  private volatile boolean closed;

  BusyCores() {
    for (int i = 0; i < Waits.LOAD * Runtime.getRuntime().availableProcessors(); i++) {
      var thread = new Thread(this::spin, "busy");
      thread.setDaemon(true);
      thread.start();
    }
  }

  private void spin() {
    while (!closed) {
      Thread.onSpinWait();
    }
  }

  @Override
  public void close() {
    closed = true;
  }
}
