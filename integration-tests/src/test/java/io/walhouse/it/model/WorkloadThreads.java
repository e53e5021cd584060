package io.walhouse.it.model;

import io.walhouse.testkit.Unchecked;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;

/** Threads that each repeat a step at random intervals, and can all be paused. */
final class WorkloadThreads implements AutoCloseable {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Future<?>> running = new ArrayList<>();
  private final ReadWriteLock pause = new ReentrantReadWriteLock(true);

  static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Lets a random time pass, up to the limit. It shapes the history, and awaits nothing. */
  static void pauseRandomly(Random random, Duration limit) {
    Unchecked.run(() -> Thread.sleep(random.nextLong(limit.toMillis())));
  }

  void add(long seed, Duration maxPause, Consumer<Random> step) {
    var random = new Random(seed);
    running.add(
        threads.submit(
            () -> {
              while (!threads.isShutdown()) {
                pauseRandomly(random, maxPause);
                pause.readLock().lock();
                try {
                  step.accept(random);
                } finally {
                  pause.readLock().unlock();
                }
              }
            }));
  }

  /** Throws if one of them has failed. */
  void check() {
    running.stream().filter(Future::isDone).forEach(actor -> Unchecked.run(actor::get));
  }

  /** Runs between the actors' steps. Throws if one of them has failed. */
  void whilePaused(Runnable action) {
    pause.writeLock().lock();
    try {
      check();
      action.run();
    } finally {
      pause.writeLock().unlock();
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
