package io.walhouse.testkit;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Awaitility as the kit uses it. */
public final class Waits {
  /** The system property {@code walhouse.load}: how many busy threads compete for each core. */
  public static final int LOAD = Integer.getInteger("walhouse.load", 0);

  /** Long enough for a JVM to start on a machine that is busy with other work. */
  public static final Duration PATIENCE = Duration.ofMinutes(2L + LOAD);

  private Waits() {}

  /** Polls at once and then often, on the calling thread. */
  public static ConditionFactory await(String what) {
    return Awaitility.await(what)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(PATIENCE);
  }
}
