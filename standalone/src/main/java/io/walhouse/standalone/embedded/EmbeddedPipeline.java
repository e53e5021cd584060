package io.walhouse.standalone.embedded;

import static java.util.Objects.requireNonNull;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.StopEngineException;
import io.debezium.engine.format.ChangeEventFormat;
import io.debezium.engine.spi.OffsetCommitPolicy;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.contract.runtime.DrainableSource;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.source.PostgresSource;
import io.walhouse.source.PostgresSourceTask;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.TableSelection;
import io.walhouse.source.nats.NatsSourceTask;
import io.walhouse.standalone.config.ConnectorSettings;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one source on Debezium's embedded engine and feeds a sink task with it, as a Connect cluster
 * would through Kafka. An offset is marked only once the sink has confirmed every row before it.
 */
public final class EmbeddedPipeline {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedPipeline.class);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(10);

  private static final Duration OFFSET_INTERVAL = Duration.ofSeconds(1);

  /** The settings of one run of the engine. Only their mappers differ from run to run. */
  private record Settings(ConnectorSettings source, ConnectorSettings sink) {}

  private final ConnectorSettings source;
  private final CompletableFuture<@Nullable Void> end = new CompletableFuture<>();

  private volatile @Nullable SinkDriver driver;
  private volatile @Nullable SourceTask task;
  private volatile @Nullable ActionableException mapperProblem;
  private volatile Settings wanted;
  private Settings running;

  /** The last settings under which the source has sent records, or null. */
  private @Nullable Settings proven;

  private volatile boolean stopping;
  private volatile long stopNanos;

  public EmbeddedPipeline(ConnectorSettings source, ConnectorSettings sink) {
    this.source = source;
    wanted = new Settings(source, sink);
    running = wanted;
  }

  public ConnectorSettings source() {
    return source;
  }

  public void start() {
    DaemonThreads.named("walhouse-" + source.name()).newThread(this::run).start();
  }

  /** Flushes, stores the offset, and then completes {@link #end}. */
  public void stop() {
    if (!stopping) {
      stopNanos = System.nanoTime();
      stopping = true;
    }
  }

  public CompletableFuture<@Nullable Void> end() {
    return end;
  }

  /** Null until it runs, and for any other kind of source. */
  public @Nullable PostgresSource postgres() {
    return task instanceof PostgresSourceTask postgres ? postgres.source() : null;
  }

  /** Null until it runs, and for any other kind of source. */
  public @Nullable NatsSourceTask nats() {
    return task instanceof NatsSourceTask nats ? nats : null;
  }

  public @Nullable SinkStatus sinkStatus() {
    SinkDriver running = driver;
    return running == null ? null : running.status();
  }

  /** Why the last offset was not stored, or null. */
  public @Nullable ConnectException offsetFailure() {
    SinkDriver running = driver;
    return running == null ? null : running.offsets().failure();
  }

  /** Why the mapper's file, as it is now, is not in force. Null if it is. */
  public @Nullable ActionableException mapperProblem() {
    return mapperProblem;
  }

  public void setMapperProblem(@Nullable ActionableException problem) {
    mapperProblem = problem;
  }

  public boolean runsWith(ConnectorSettings otherSource, ConnectorSettings otherSink) {
    return wanted.equals(new Settings(otherSource, otherSink));
  }

  /** Stores the offset, and starts the engine again with another mapper. */
  public void restartWith(ConnectorSettings newSource, ConnectorSettings newSink) {
    wanted = new Settings(newSource, newSink);
  }

  /** A mapper that passed its check may still keep the source from starting. */
  private @Nullable String runOrFallBack() {
    running = wanted;
    try {
      return runEngine();
    } catch (RuntimeException e) {
      Settings old = proven;
      ActionableException problem =
          Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
              .filter(ActionableException.class::isInstance)
              .map(ActionableException.class::cast)
              .findFirst()
              .orElse(null);
      if (old == null || old.equals(running) || problem == null) {
        throw e;
      }
      wanted = old;
      mapperProblem = problem;
      return "The old mapper stays in force. " + problem.getMessage();
    }
  }

  private void run() {
    try {
      for (String reason; (reason = runOrFallBack()) != null; ) {
        LOG.warn("{} Source {} starts again from its stored offset.", reason, source.name());
      }
    } catch (RuntimeException | Error e) {
      end.completeExceptionally(e);
    }
    end.complete(null);
  }

  /** Returns why it must run again, or null. */
  private @Nullable String runEngine() {
    CompletableFuture<@Nullable Throwable> outcome = new CompletableFuture<>();
    PendingOffsets unconfirmed = new PendingOffsets();
    try (SinkDriver started =
        new SinkDriver(
            running.source(),
            running.sink(),
            this::requireBackfill,
            this::stopsWaiting,
            sinkStatus())) {
      driver = started;
      ClickHouseOffsetStore.provide(source.name(), started.offsets());
      DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
          .using(engineSettings())
          .using((OffsetCommitPolicy) (records, age) -> isOffsetDue(age))
          .notifying((carriers, committer) -> handle(started, unconfirmed, carriers, committer))
          .using((success, message, failure) -> outcome.complete(failure))
          .build()
          .run();
      Throwable failure = outcome.getNow(null);
      if (failure != null) {
        throw new CompletionException(failure);
      }
      started.offsets().requireNoRefusal();
      return stopping ? null : restartReason(started);
    }
  }

  /** The source sends records again only by starting from its stored offset. */
  private @Nullable String restartReason(SinkDriver driver) {
    if (isOutdated()) {
      return "The mapper has changed.";
    }
    return driver.isRewound()
        ? "Rows that ClickHouse has refused must be read again for their table's backlog."
        : driver.offsets().possibleLoss();
  }

  @SuppressWarnings("ReferenceEquality") // This is asked for each poll, and a mapper may be large.
  private boolean isOutdated() {
    return wanted != running;
  }

  private boolean isOffsetDue(Duration age) {
    PostgresSource postgres = postgres();
    return age.compareTo(OFFSET_INTERVAL) >= 0 || (postgres != null && postgres.awaitsStore());
  }

  private Properties engineSettings() {
    Properties settings = new Properties();
    settings.setProperty(ConnectorSettings.NAME, source.name());
    settings.setProperty(ConnectorSettings.CLASS, BatchingConnector.class.getName());
    settings.setProperty("offset.storage", ClickHouseOffsetStore.class.getName());
    settings.setProperty("record.processing.threads", "1");
    PrefixedSettings.add(BatchingConnector.PREFIX, running.source().settings(), settings);
    return settings;
  }

  private void handle(
      SinkDriver driver,
      PendingOffsets unconfirmed,
      List<RecordChangeEvent<SourceRecord>> carriers,
      DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> committer)
      throws InterruptedException {
    PolledBatch batch = (PolledBatch) carriers.get(0).record().value();
    task = batch.task;
    if (driver.put(batch.take()) && carriers.size() > 1) {
      proven = running;
      unconfirmed.add(driver.next(), carriers.subList(1, carriers.size()));
    }
    if (batch.task instanceof DrainableSource drainable) {
      driver.redeliver(drainable, unconfirmed.firstPending());
      confirm(unconfirmed.takeBefore(driver.confirmed()), drainable);
      return;
    }
    driver.offsets().requireNoRefusal();
    boolean last = stopping || restartReason(driver) != null;
    if (last) {
      driver.flush();
    }
    for (RecordChangeEvent<SourceRecord> carrier : unconfirmed.takeBefore(driver.confirmed())) {
      committer.markProcessed(carrier);
    }
    if (last) {
      throw new StopEngineException("Stopping");
    }
    committer.markBatchFinished();
  }

  private void confirm(List<RecordChangeEvent<SourceRecord>> carriers, DrainableSource drainable) {
    for (RecordChangeEvent<SourceRecord> carrier : carriers) {
      drainable.confirmThrough(requireNonNull(((PolledBatch) carrier.record().value()).last));
    }
    if (stopping && drainable.drain()) {
      throw new StopEngineException("Stopping");
    }
    if (stopsWaiting()) {
      throw new ActionableException(
          "Not all records of %s were confirmed within %d seconds of the stop."
              .formatted(source.name(), DRAIN_TIMEOUT.toSeconds()),
          "Stop Walhouse while ClickHouse is reachable. The log tells what was lost.");
    }
  }

  /**
   * Whether to give up on ClickHouse during a stop. Only a source that must be drained gets time,
   * since the others read their records again.
   */
  private boolean stopsWaiting() {
    return stopping
        && (!(task instanceof DrainableSource)
            || System.nanoTime() - stopNanos > DRAIN_TIMEOUT.toNanos());
  }

  private void requireBackfill(TableName table) {
    PostgresSource postgres = postgres();
    if (postgres != null) {
      var unused =
          postgres.submit(new SourceCommand.RequireBackfills(new TableSelection.ByName(table)));
    }
  }
}
