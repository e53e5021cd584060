package io.walhouse.source;

import io.debezium.pipeline.signal.channels.SignalChannelReader;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.contract.runtime.JmxName;
import io.walhouse.source.api.CommandResult;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.SourceStatus;
import io.walhouse.source.replication.ReplicationSettings;
import io.walhouse.source.replication.ReplicationSupervisor;
import io.walhouse.source.replication.SlotMonitor;
import io.walhouse.source.replication.SourceReports;
import io.walhouse.source.state.SourceOffset;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A running Postgres source: its replication, and the background tasks that must continue while the
 * host does not poll.
 */
public final class PostgresSource implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresSource.class);
  private static final Duration STATUS_INTERVAL = Duration.ofSeconds(1);
  private static final Duration SLOT_CHECK_INTERVAL = Duration.ofSeconds(2);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  /** One thread for each task, since each can block. */
  private final ScheduledExecutorService tasks = DaemonThreads.scheduler("walhouse-source", 5);

  private final Heartbeats heartbeats;
  private final ReplicationSupervisor supervisor;
  private final SlotMonitor slotMonitor;
  private final SignalHandler signals;
  private final JmxName bean;
  private final @Nullable RecordLinker linker;

  /** {@code throughKafka} is false where the host hands the records straight to the sink. */
  PostgresSource(
      SourceConfig config,
      boolean throughKafka,
      OffsetStorageReader offsets,
      List<SignalChannelReader> channels) {
    ReplicationSettings settings = config.replicationSettings();
    heartbeats = new Heartbeats(config);
    supervisor =
        new ReplicationSupervisor(
            settings, () -> offsets.offset(settings.partition()), heartbeats::record);
    linker = throughKafka ? new RecordLinker(config, settings.rules()) : null;
    slotMonitor = new SlotMonitor(settings, supervisor);
    signals = new SignalHandler(config.debezium(), channels, supervisor);
    bean = JmxName.register("source", config.name(), new SourceStatusBean(this::status));
    every(STATUS_INTERVAL, supervisor::sendStatus);
    every(SLOT_CHECK_INTERVAL, slotMonitor::check);
    every(config.debezium().getSignalPollInterval(), whileStreaming(signals::read));
    every(config.debezium().getHeartbeatInterval(), whileStreaming(heartbeats::runActionQuery));
  }

  public SourceStatus status() {
    SourceOffset stored = supervisor.stored();
    return new SourceStatus(
        supervisor.isStarting(),
        supervisor.waitingFor(),
        slotMonitor.blocker(),
        stored == null ? null : SourceReports.of(stored.state()),
        slotMonitor.slot(),
        slotMonitor.lag());
  }

  /** Applies the command between two polls. Cancel the result to withdraw it. */
  public CompletableFuture<CommandResult> submit(SourceCommand command) {
    return supervisor.submit(command);
  }

  /** Whether a backfill waits for the next offset, so that the host should store it at once. */
  public boolean awaitsStore() {
    return supervisor.awaitsStore();
  }

  List<SourceRecord> poll() throws InterruptedException {
    List<SourceRecord> records = supervisor.poll();
    return linker == null ? records : linker.link(records, supervisor.stored());
  }

  void offsetsWereStored() {
    tasks.execute(logged(this::confirm));
  }

  private void confirm() {
    supervisor.readStore();
    supervisor.sendStatus();
  }

  private Runnable whileStreaming(Runnable task) {
    return () -> {
      if (supervisor.waitingFor() == null) {
        task.run();
      }
    };
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A task logs its own failures.
  private void every(Duration period, Runnable task) {
    if (!period.isZero()) {
      tasks.scheduleWithFixedDelay(
          logged(task), period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  /** A failed task loses nothing, and its next run may succeed. */
  private Runnable logged(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (RuntimeException e) {
        LOG.warn("A background step failed and will be repeated: {}", e.toString());
      }
    };
  }

  /** Gives a confirmation that is under way a moment to reach the server. */
  @Override
  public void close() {
    tasks.shutdown();
    try {
      tasks.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    supervisor.close();
    slotMonitor.close();
    heartbeats.close();
    signals.close();
    tasks.shutdownNow();
    bean.unregister();
  }
}
