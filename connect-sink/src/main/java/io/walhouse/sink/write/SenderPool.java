package io.walhouse.sink.write;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.sink.config.SinkConfig;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The threads that run the table writers, and what those share: the buffer's size and the first
 * failure.
 */
final class SenderPool implements AutoCloseable {
  private final ScheduledExecutorService threads;
  private final long capacity;
  private final Predicate<ActionableException> holds;
  private final Queue<TableWriter> refused = new ConcurrentLinkedQueue<>();
  private final AtomicLong buffered = new AtomicLong();
  private final AtomicInteger busyWriters = new AtomicInteger();
  private final AtomicReference<Throwable> failure = new AtomicReference<>();
  private volatile long lastArrival = now();

  /** {@code holds} picks the errors that stop only one table writer. */
  SenderPool(SinkConfig config, Predicate<ActionableException> holds) {
    this.holds = holds;
    threads = DaemonThreads.scheduler("walhouse-sink-sender", config.senders());
    capacity = config.bufferBytes();
  }

  /** Milliseconds on a clock that never jumps. */
  static long now() {
    return System.nanoTime() / 1_000_000;
  }

  Future<?> schedule(Runnable task, long delayMillis) {
    return threads.schedule(() -> runOrFail(task), delayMillis, MILLISECONDS);
  }

  /** Whatever the task throws becomes the {@link #failure}. */
  void runOrFail(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      failure.compareAndSet(null, e);
    }
    signal();
  }

  boolean holdsFor(ActionableException error) {
    return holds.test(error);
  }

  void refused(TableWriter writer) {
    refused.add(writer);
  }

  boolean hasRefused() {
    return !refused.isEmpty();
  }

  /** Takes a table writer whose destination has refused its work. */
  @Nullable TableWriter nextRefused() {
    return refused.poll();
  }

  void charge(long bytes) {
    buffered.addAndGet(bytes);
  }

  long buffered() {
    return buffered.get();
  }

  boolean hasRoom() {
    return buffered.get() < capacity;
  }

  /**
   * Whether a table writer should send its bytes now, so that encoding can go on before the buffer
   * is full.
   */
  boolean shouldFlushEarly(long bytes) {
    long all = buffered.get();
    return all > capacity / 2 && bytes * busyWriters.get() >= capacity / 2;
  }

  void countBusy(int change) {
    busyWriters.addAndGet(change);
  }

  int busyWriters() {
    return busyWriters.get();
  }

  /** Traffic does not count as quiet while a {@code put} is in progress. */
  void recordsArrived() {
    lastArrival = Long.MAX_VALUE;
  }

  void recordsTaken() {
    lastArrival = now();
  }

  boolean isQuiet() {
    return now() - FlushPolicy.QUIET_MILLIS >= lastArrival;
  }

  /** What stopped a table writer for good, if anything has. */
  @Nullable Throwable failure() {
    return failure.get();
  }

  synchronized void signal() {
    notifyAll();
  }

  /** Waits for a condition that a finished operation may make true. Returns whether it is. */
  synchronized boolean await(BooleanSupplier condition, long deadline) {
    try {
      for (long left = deadline - now();
          !condition.getAsBoolean() && left > 0;
          left = deadline - now()) {
        wait(left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return condition.getAsBoolean();
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
