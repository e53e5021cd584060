package io.walhouse.demo;

import io.walhouse.testkit.Unchecked;
import java.util.ArrayDeque;
import java.util.Deque;

/** Closes what it was given, last first, at the end of the demo or on Ctrl-C. */
final class CloseStack implements AutoCloseable {
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private volatile boolean interrupted;

  CloseStack() {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  interrupted = true;
                  close();
                }));
  }

  synchronized <T extends AutoCloseable> T add(T resource) {
    resources.push(resource);
    return resource;
  }

  boolean interrupted() {
    return interrupted;
  }

  @Override
  public synchronized void close() {
    if (resources.isEmpty()) {
      return;
    }
    while (!resources.isEmpty()) {
      Unchecked.run(resources.pop()::close);
    }
    System.out.println("\nStopped the servers and removed their data.");
  }
}
