package io.walhouse.contract.runtime;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Waits for something that sends no notice, by asking again and again. The first question is asked
 * at once. The pauses start at a millisecond and double, so that a short wait stays short.
 *
 * @param interval the longest pause between two questions
 * @param timeout after which no further question is asked
 */
public record Polling(Duration interval, Duration timeout) {
  private static final long FIRST_PAUSE_NANOS = 1_000_000;

  /** One question. */
  public interface Probe<T> {
    T ask() throws InterruptedException;
  }

  /** Polling that never times out. */
  public static Polling every(Duration interval) {
    return new Polling(interval, ChronoUnit.FOREVER.getDuration());
  }

  public Polling atMost(Duration limit) {
    return new Polling(interval, limit);
  }

  /** Returns whether the condition came true in time. */
  public boolean until(Probe<Boolean> condition) throws InterruptedException {
    return untilPresent(() -> Optional.of(condition.ask()).filter(met -> met)).isPresent();
  }

  /** Like {@link #until}, but an interrupt counts as a timeout, and stays set on the thread. */
  public boolean untilOrInterrupted(Probe<Boolean> condition) {
    try {
      return until(condition);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Returns the first answer, or nothing if none came in time. */
  public <T> Optional<T> untilPresent(Probe<Optional<T>> probe) throws InterruptedException {
    long start = System.nanoTime();
    for (long pause = FIRST_PAUSE_NANOS; ; pause *= 2) {
      Optional<T> answer = probe.ask();
      if (answer.isPresent()
          || Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) >= 0) {
        return answer;
      }
      pause = Math.min(pause, interval.toNanos());
      TimeUnit.NANOSECONDS.sleep(pause);
    }
  }
}
