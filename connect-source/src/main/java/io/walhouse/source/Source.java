package io.walhouse.source;

import io.debezium.pipeline.signal.channels.SignalChannelReader;
import io.walhouse.contract.JmxName;
import io.walhouse.source.pipeline.LagClock;
import io.walhouse.source.pipeline.Replicator;
import io.walhouse.source.pipeline.Setup;
import io.walhouse.source.pipeline.SlotWatch;
import io.walhouse.source.postgres.Daemons;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.source.wal.Slot;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A running Postgres source: its replicator, and the chores that must go on while polls are held
 * up.
 */
public final class Source implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Source.class);
  private static final Duration REPORT_EVERY = Duration.ofSeconds(1);
  private static final Duration WATCH_EVERY = Duration.ofSeconds(2);
  private static final Duration LAST_REPORT = Duration.ofSeconds(2);

  /** One for each chore, since each can block. */
  private final ScheduledExecutorService chores =
      Executors.newScheduledThreadPool(5, Daemons.named("walhouse-source"));

  private final Heartbeats heartbeats;
  private final Replicator replicator;
  private final SlotWatch watch;
  private final Signals signals;
  private final JmxName bean;
  private final @Nullable Linker linker;

  /**
   * How the source is doing.
   *
   * @param waitingFor why nothing is being streamed, or null
   * @param stored the offset before which everything is durable
   */
  public record Status(
      @Nullable String waitingFor,
      @Nullable Checkpoint stored,
      @Nullable Slot slot,
      LagClock.@Nullable Lag lag) {}

  Source(SourceConfig config, OffsetStorageReader offsets, List<SignalChannelReader> channels) {
    Setup setup = config.setup();
    heartbeats = new Heartbeats(config);
    replicator = new Replicator(setup, () -> offsets.offset(setup.partition()), heartbeats::record);
    linker = config.isInWorker() ? new Linker(config, setup.rules()) : null;
    watch = new SlotWatch(setup, replicator);
    signals = new Signals(config.debezium(), channels, replicator);
    bean = JmxName.register("source", config.name(), new StatusBean(this::status));
    every(REPORT_EVERY, replicator::report);
    every(WATCH_EVERY, watch::look);
    every(config.debezium().getSignalPollInterval(), whileStreaming(signals::read));
    every(config.debezium().getHeartbeatInterval(), whileStreaming(heartbeats::act));
  }

  public Status status() {
    return new Status(replicator.waitingFor(), replicator.stored(), watch.slot(), watch.lag());
  }

  /**
   * See {@link Replicator#submit}. The change is durable once the stored state has its revision.
   */
  public CompletableFuture<State> submit(UnaryOperator<State> change) {
    return replicator.submit(change);
  }

  /** Whether a copy waits for the next offset, so that the host should store it at once. */
  public boolean awaitsStore() {
    return replicator.awaitsStore();
  }

  List<SourceRecord> poll() throws InterruptedException {
    List<SourceRecord> records = replicator.poll();
    return linker == null ? records : linker.link(records, replicator.stored());
  }

  void offsetsWereStored() {
    if (!chores.isShutdown()) {
      chores.execute(logged(this::confirm));
    }
  }

  private void confirm() {
    replicator.readStore();
    replicator.report();
  }

  private Runnable whileStreaming(Runnable chore) {
    return () -> {
      if (replicator.waitingFor() == null) {
        chore.run();
      }
    };
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A chore logs its own failures.
  private void every(Duration period, Runnable chore) {
    if (!period.isZero()) {
      chores.scheduleWithFixedDelay(
          logged(chore), period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  /** A failed chore loses nothing, and its next run may succeed. */
  private Runnable logged(Runnable chore) {
    return () -> {
      try {
        chore.run();
      } catch (RuntimeException e) {
        LOG.warn("A background step failed and will be repeated: {}", e.toString());
      }
    };
  }

  /** Gives a confirmation that is under way a moment to reach the server. */
  @Override
  public void close() {
    chores.shutdown();
    try {
      chores.awaitTermination(LAST_REPORT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    replicator.close();
    watch.close();
    heartbeats.close();
    signals.close();
    chores.shutdownNow();
    bean.unregister();
  }
}
