package io.walhouse.source.backfill;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The failures of a backfill since its last progress. It outlasts a restart of the job. */
final class RetryState {
  private static final int MAX_DOUBLINGS = 7;

  private int failures;
  private long firstFailure;
  private long notBefore = System.nanoTime();

  /** The row at which it failed last, if that is known. */
  @Nullable UnreadableRow row;

  /** Notes a failure. The pause after it grows to 13 seconds. */
  void fail() {
    long now = System.nanoTime();
    if (failures == 0) {
      firstFailure = now;
    }
    notBefore = now + TimeUnit.MILLISECONDS.toNanos(100L << Math.min(failures++, MAX_DOUBLINGS));
  }

  void reset() {
    failures = 0;
    row = null;
  }

  boolean isDue(long nowNanos) {
    return nowNanos - notBefore >= 0;
  }

  Duration failingFor() {
    return Duration.ofNanos(failures == 0 ? 0 : System.nanoTime() - firstFailure);
  }
}
