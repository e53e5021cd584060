package io.walhouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Database;
import io.walhouse.testkit.Waits;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Repeats a statement five times a second, until it is closed. */
public final class Ticker implements AutoCloseable {
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> ticks;

  public Ticker(Database database, String sql) {
    ticks =
        thread.scheduleWithFixedDelay(() -> database.execute(sql), 0, 200, TimeUnit.MILLISECONDS);
  }

  public void assertRunning() {
    assertThat(ticks).isNotDone();
  }

  @Override
  public void close() {
    thread.shutdown();
    Waits.await("the last statement").until(thread::isTerminated);
  }
}
