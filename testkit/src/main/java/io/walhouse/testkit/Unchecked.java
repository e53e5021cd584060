package io.walhouse.testkit;

import java.util.concurrent.Callable;

/** Rethrows checked exceptions as unchecked ones, since a test could only pass them on. */
public final class Unchecked {
  /** A step that may throw anything. */
  public interface Action {
    void run() throws Exception;
  }

  private Unchecked() {}

  public static <T> T get(Callable<T> step) {
    try {
      return step.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    } catch (Exception e) {
      throw new IllegalStateException(e.toString(), e);
    }
  }

  public static void run(Action step) {
    get(
        () -> {
          step.run();
          return true;
        });
  }
}
