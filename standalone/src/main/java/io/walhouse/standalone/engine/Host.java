package io.walhouse.standalone.engine;

import static java.util.Objects.requireNonNull;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.StopEngineException;
import io.debezium.engine.format.ChangeEventFormat;
import io.walhouse.contract.DrainableSource;
import io.walhouse.contract.Problem;
import io.walhouse.contract.TableName;
import io.walhouse.sink.SinkStatus;
import io.walhouse.source.PostgresSourceTask;
import io.walhouse.source.Source;
import io.walhouse.source.nats.NatsSourceTask;
import io.walhouse.standalone.config.Connector;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/**
 * Runs one source on Debezium's embedded engine and feeds a sink task with it, as a Connect cluster
 * would through Kafka. An offset is marked only once the sink has confirmed every row before it.
 */
public final class Host {
  private static final Duration DRAIN_PATIENCE = Duration.ofSeconds(10);

  private final Connector source;
  private final Connector sink;
  private final CompletableFuture<@Nullable Void> end = new CompletableFuture<>();
  private final Queue<Sent> unconfirmed = new ArrayDeque<>();
  private volatile @Nullable SinkDriver driver;
  private volatile @Nullable SourceTask task;
  private volatile boolean stopping;
  private volatile long stopNanos;

  /** {@code next} is the sequence number after that of the batch's last record. */
  private record Sent(long next, List<RecordChangeEvent<SourceRecord>> carriers) {}

  public Host(Connector source, Connector sink) {
    this.source = source;
    this.sink = sink;
  }

  public void start() {
    new Thread(this::run, "walhouse-" + source.name()).start();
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
  public @Nullable Source postgres() {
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

  private void run() {
    CompletableFuture<@Nullable Throwable> outcome = new CompletableFuture<>();
    try (SinkDriver started = new SinkDriver(source, sink, this::requestCopy, this::givesUp)) {
      driver = started;
      DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
          .using(engineSettings())
          .notifying((carriers, committer) -> handle(started, carriers, committer))
          .using((success, message, failure) -> outcome.complete(failure))
          .build()
          .run();
    } catch (RuntimeException | Error e) {
      outcome.complete(e);
    }
    Throwable failure = outcome.getNow(null);
    if (failure == null) {
      end.complete(null);
    } else {
      end.completeExceptionally(failure);
    }
  }

  private Properties engineSettings() {
    Properties settings = new Properties();
    settings.setProperty(Connector.NAME, source.name());
    settings.setProperty(Connector.CLASS, BatchingConnector.class.getName());
    settings.setProperty("offset.storage", ClickHouseOffsetStore.class.getName());
    settings.setProperty("offset.flush.interval.ms", "1000");
    settings.setProperty("record.processing.threads", "1");
    Prefixed.add(BatchingConnector.PREFIX, source.settings(), settings);
    Prefixed.add(ClickHouseOffsetStore.PREFIX, sink.settings(), settings);
    return settings;
  }

  private void handle(
      SinkDriver driver,
      List<RecordChangeEvent<SourceRecord>> carriers,
      DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> committer)
      throws InterruptedException {
    Batch batch = (Batch) carriers.get(0).record().value();
    task = batch.task;
    if (driver.put(batch.take()) && carriers.size() > 1) {
      unconfirmed.add(new Sent(driver.next(), carriers.subList(1, carriers.size())));
    }
    if (batch.task instanceof DrainableSource drainable) {
      confirm(driver, drainable);
      return;
    }
    boolean last = stopping;
    if (last) {
      driver.flush();
    }
    for (RecordChangeEvent<SourceRecord> carrier : takeConfirmed(driver)) {
      committer.markProcessed(carrier);
    }
    if (last) {
      throw new StopEngineException("Stopping");
    }
    committer.markBatchFinished();
  }

  private void confirm(SinkDriver driver, DrainableSource drainable) {
    for (RecordChangeEvent<SourceRecord> carrier : takeConfirmed(driver)) {
      drainable.confirmThrough(requireNonNull(((Batch) carrier.record().value()).last));
    }
    if (stopping && drainable.drain()) {
      throw new StopEngineException("Stopping");
    }
    if (givesUp()) {
      throw new Problem(
          "Not all records of %s were confirmed within %d seconds of the stop."
              .formatted(source.name(), DRAIN_PATIENCE.toSeconds()),
          "Stop Walhouse while ClickHouse is reachable. The log tells what was lost.");
    }
  }

  private List<RecordChangeEvent<SourceRecord>> takeConfirmed(SinkDriver driver) {
    List<RecordChangeEvent<SourceRecord>> carriers = new ArrayList<>();
    long confirmed = driver.confirmed();
    while (!unconfirmed.isEmpty() && unconfirmed.element().next() <= confirmed) {
      carriers.addAll(unconfirmed.remove().carriers());
    }
    return carriers;
  }

  /** Whether to wait for ClickHouse no longer. Other sources read their records again. */
  private boolean givesUp() {
    return stopping
        && (!(task instanceof DrainableSource)
            || System.nanoTime() - stopNanos > DRAIN_PATIENCE.toNanos());
  }

  private void requestCopy(TableName table) {
    Source postgres = postgres();
    if (postgres != null) {
      var unused = postgres.submit(state -> state.requireCopy(table));
    }
  }
}
