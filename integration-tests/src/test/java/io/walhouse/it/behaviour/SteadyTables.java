package io.walhouse.it.behaviour;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

/**
 * Tables that are written all the time, while others are in trouble. On closing, it prints how far
 * they and the slot fell behind. Those figures mean something only if the test runs alone.
 */
final class SteadyTables implements AutoCloseable {
  static final List<String> NAMES =
      IntStream.range(0, Integer.getInteger("walhouse.steady.tables", 3))
          .mapToObj(i -> "steady" + i)
          .toList();

  private static final String STALEST =
      "SELECT min(newest) FROM (SELECT max(millis) AS newest FROM merge(currentDatabase(), '^steady[0-9]+$') GROUP BY _table)";

  private final BehaviourTestBase test;
  private final BackgroundWriter writer;
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> sampling;
  private final LongSummaryStatistics delayMillis = new LongSummaryStatistics();
  private final LongSummaryStatistics unconfirmedBytes = new LongSummaryStatistics();

  static void create(BehaviourTestBase test) {
    test.onEach(
        NAMES, "CREATE TABLE @ (id int PRIMARY KEY, millis bigint); INSERT INTO @ VALUES (1, 0)");
  }

  /** Starts the writes, in a pipeline that is running. */
  SteadyTables(BehaviourTestBase test) {
    this.test = test;
    test.awaitEqual(NAMES);
    test.awaitBackfills(NAMES.get(0));
    String write =
        NAMES.stream()
            .map(table -> "UPDATE " + table + " SET millis = extract(epoch FROM now()) * 1000")
            .collect(joining(";"));
    writer = BackgroundWriter.repeating(test.pg, write, Duration.ofMillis(500));
    awaitProgress();
    sampling = thread.scheduleWithFixedDelay(this::sample, 0, 500, MILLISECONDS);
  }

  private synchronized void sample() {
    long stalest = test.ch.number(STALEST);
    delayMillis.accept(System.currentTimeMillis() - stalest);
    unconfirmedBytes.accept(fromSlot("pg_current_wal_lsn() - confirmed_flush_lsn"));
  }

  private long fromSlot(String value) {
    return test.pg.number(
        "SELECT %s FROM pg_replication_slots WHERE slot_name = '%s'"
            .formatted(value, test.pg.name()));
  }

  /** Waits until every table and the slot have passed the present. */
  void awaitProgress() {
    long now = System.currentTimeMillis();
    String position = test.pg.value("SELECT pg_current_wal_lsn()");
    Waits.await("the other tables")
        .pollInterval(Duration.ofMillis(200))
        .failFast(test.pipeline::assertHealthy)
        .until(() -> test.ch.number(STALEST) > now);
    Waits.await("the slot to move on")
        .until(() -> fromSlot("confirmed_flush_lsn - '" + position + "'") > 0);
  }

  /** Crashes the pipeline, runs the statements, and starts it again. That time is not measured. */
  synchronized void crashAndRestart(String... meanwhile) {
    test.pipeline.crash();
    test.pg.execute(meanwhile);
    test.pipeline.start();
    awaitProgress();
  }

  @Override
  public void close() {
    thread.shutdown();
    synchronized (this) {
      System.out.printf(
          "%s, %s: the other tables were at most %d ms old, and %d KB of WAL were unconfirmed, in %d samples%n",
          test.getClass().getSimpleName(),
          test.host,
          delayMillis.getMax(),
          unconfirmedBytes.getMax() >> 10,
          delayMillis.getCount());
    }
    writer.close();
    if (!sampling.isCancelled()) {
      Unchecked.run(sampling::get);
    }
  }
}
