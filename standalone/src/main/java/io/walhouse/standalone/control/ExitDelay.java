package io.walhouse.standalone.control;

import io.walhouse.contract.runtime.DaemonThreads;
import java.util.concurrent.CompletableFuture;

/** Until it is closed, Ctrl-C and SIGTERM wait, so that a command can undo what it has begun. */
final class ExitDelay implements AutoCloseable {
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private final Thread hook = DaemonThreads.named("walhouse-exit").newThread(this::holdExit);
  private volatile boolean requested;

  ExitDelay() {
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /** Whether Ctrl-C or SIGTERM has arrived. */
  boolean isRequested() {
    return requested;
  }

  private void holdExit() {
    requested = true;
    System.err.println("Putting the connector back as it was before exiting.");
    closed.join();
  }

  @Override
  public void close() {
    closed.complete(true);
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException exiting) {
      // The hook has started, and now returns.
    }
  }
}
