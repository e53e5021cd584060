package io.walhouse.standalone.embedded;

import io.debezium.config.Configuration;
import io.debezium.embedded.Transformations;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.DrainableSource;
import io.walhouse.sink.ClickHouseSinkTask;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.host.BackfillRequests;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.source.PostgresSourceConnector;
import io.walhouse.source.nats.NatsSourceConnector;
import io.walhouse.standalone.config.ConnectorSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Does for the sink task what a worker and Kafka do: applies both connectors' transforms, picks the
 * topics, and numbers the records, all in one partition.
 */
final class SinkDriver implements AutoCloseable {

  private static final int SEQUENCE_BITS_PER_RUN = 40;

  /** Has the source's name, so that each source finds its own held tables again. */
  private final TopicPartition partition;

  private final ClickHouseSinkTask task;
  private final Transformations sourceTransforms;
  private final Transformations sinkTransforms;
  private final Predicate<String> subscription;
  private final Map<String, Boolean> subscribed = new HashMap<>();
  private final ClickHouseClient server;
  private final OffsetTable offsets;
  private final BooleanSupplier stopping;
  private final @Nullable SinkStatus earlier;
  private final long first;
  private long next;

  /** The number from which the sink wants the records again, or -1. */
  private long rewoundTo = -1;

  /** {@code earlier} is the last status of the driver that this one replaces. */
  SinkDriver(
      ConnectorSettings source,
      ConnectorSettings sink,
      BackfillRequests copies,
      BooleanSupplier stopping,
      @Nullable SinkStatus earlier) {
    this.earlier = earlier;
    this.stopping = stopping;
    partition = new TopicPartition(source.name(), 0);
    sourceTransforms = new Transformations(Configuration.from(source.settings()));
    sinkTransforms = new Transformations(Configuration.from(sink.settings()));
    subscription = sink.subscription();
    server = new ClickHouseClient(new SinkConfig(sink.settings()));
    offsets = new OffsetTable(server);
    task = new ClickHouseSinkTask(HostCapabilities.embedded(copies));
    task.initialize(
        new EmbeddedSinkContext(
            sink.settings(),
            partition,
            new DeadLetterTable(server, stopping),
            number -> rewoundTo = number));
    task.start(sink.settings());
    task.open(List.of(partition));
    // Other sources' changes are versioned by these numbers, so each run starts above the last.
    // NATS needs no number: a message never changes, and a subscription must not wait for
    // ClickHouse.
    long run =
        source.type() == PostgresSourceConnector.class || source.type() == NatsSourceConnector.class
            ? 0
            : OutageRetry.retry(() -> offsets.nextRunNumber(source.name()), stopping);
    first = run << SEQUENCE_BITS_PER_RUN;
    next = first;
  }

  /** False if the host was stopped before the sink had taken all records. */
  boolean put(List<SourceRecord> polled) {
    return put(polled, 0);
  }

  /** Whether the sink has asked for records again, because a table has refused rows. */
  boolean isRewound() {
    return rewoundTo >= 0;
  }

  /**
   * Sends the records that the sink has asked for. The source still has all from the number {@code
   * start} on.
   */
  void redeliver(DrainableSource source, long start) {
    long end = next;
    for (boolean taken = true; taken && isRewound(); ) {
      long from = rewoundTo;
      rewoundTo = -1;
      next = start;
      for (Iterator<List<SourceRecord>> polls = source.unconfirmed();
          taken && polls.hasNext() && !isRewound(); ) {
        taken = put(polls.next(), from);
      }
    }
    if (next != end && !stopping.getAsBoolean()) {
      throw new ActionableException(
          "A transform or script gave other records for the same messages, so they cannot be sent again.",
          "Make it give the same result each time, or set table.errors=fail.");
    }
  }

  private boolean put(List<SourceRecord> polled, long from) {
    List<SinkRecord> records = new ArrayList<>(polled.size());
    for (SourceRecord original : polled) {
      SourceRecord sent = sourceTransforms.transform(original);
      SourceRecord record =
          sent != null && subscribed.computeIfAbsent(sent.topic(), subscription::test)
              ? sinkTransforms.transform(sent)
              : null;
      if (record != null && next >= from) {
        records.add(
            new SinkRecord(
                record.topic(),
                0,
                record.keySchema(),
                record.key(),
                record.valueSchema(),
                record.value(),
                next,
                record.timestamp(),
                TimestampType.NO_TIMESTAMP_TYPE,
                record.headers(),
                partition.topic(),
                partition.partition(),
                next));
      }
      next += record == null ? 0 : 1;
    }
    while (true) {
      try {
        task.put(records);
        return true;
      } catch (RetriableException e) {
        if (stopping.getAsBoolean()) {
          return false;
        }
      }
    }
  }

  OffsetTable offsets() {
    return offsets;
  }

  long next() {
    return next;
  }

  /** Every record with a lower number is in ClickHouse. */
  long confirmed() {
    OffsetAndMetadata confirmed = task.preCommit(taken()).get(partition);
    return confirmed == null ? first : confirmed.offset();
  }

  void flush() {
    task.flush(taken());
  }

  SinkStatus status() {
    return earlier == null ? task.status() : SinkTotals.add(earlier, task.status());
  }

  private Map<TopicPartition, OffsetAndMetadata> taken() {
    return Map.of(partition, new OffsetAndMetadata(next));
  }

  @Override
  public void close() {
    task.stop();
    server.close();
  }
}
