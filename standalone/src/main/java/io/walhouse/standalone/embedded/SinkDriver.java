package io.walhouse.standalone.embedded;

import io.debezium.config.Configuration;
import io.debezium.embedded.Transformations;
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
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Does for the sink task what a worker and Kafka do: applies both connectors' transforms, picks the
 * topics, and numbers the records, all in one partition.
 */
final class SinkDriver implements AutoCloseable {
  static final TopicPartition PARTITION = new TopicPartition("walhouse", 0);

  private static final int SEQUENCE_BITS_PER_RUN = 40;

  private final ClickHouseSinkTask task;
  private final Transformations sourceTransforms;
  private final Transformations sinkTransforms;
  private final Predicate<String> subscription;
  private final Map<String, Boolean> subscribed = new HashMap<>();
  private final ClickHouseClient server;
  private final OffsetTable offsets;
  private final BooleanSupplier stopping;
  private final long first;
  private long next;

  SinkDriver(
      ConnectorSettings source,
      ConnectorSettings sink,
      BackfillRequests copies,
      BooleanSupplier stopping) {
    this.stopping = stopping;
    sourceTransforms = new Transformations(Configuration.from(source.settings()));
    sinkTransforms = new Transformations(Configuration.from(sink.settings()));
    subscription = subscription(sink.settings());
    server = new ClickHouseClient(new SinkConfig(sink.settings()));
    offsets = new OffsetTable(server);
    task = new ClickHouseSinkTask(HostCapabilities.embedded(copies));
    task.initialize(
        new EmbeddedSinkContext(sink.settings(), new DeadLetterTable(server, stopping)));
    task.start(sink.settings());
    task.open(List.of(PARTITION));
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

  private static Predicate<String> subscription(Map<String, String> settings) {
    String topics = settings.getOrDefault(SinkTask.TOPICS_CONFIG, "");
    return topics.isBlank()
        ? Pattern.compile(settings.getOrDefault(SinkTask.TOPICS_REGEX_CONFIG, ".*"))
            .asMatchPredicate()
        : List.of(topics.strip().split("\\s*,\\s*", -1))::contains;
  }

  /** False if the host was stopped before the sink had taken all records. */
  boolean put(List<SourceRecord> polled) {
    List<SinkRecord> records = new ArrayList<>(polled.size());
    for (SourceRecord original : polled) {
      SourceRecord sent = sourceTransforms.transform(original);
      SourceRecord record =
          sent != null && subscribed.computeIfAbsent(sent.topic(), subscription::test)
              ? sinkTransforms.transform(sent)
              : null;
      if (record != null) {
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
                PARTITION.topic(),
                PARTITION.partition(),
                next));
        next++;
      }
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
    OffsetAndMetadata confirmed = task.preCommit(taken()).get(PARTITION);
    return confirmed == null ? first : confirmed.offset();
  }

  void flush() {
    task.flush(taken());
  }

  SinkStatus status() {
    return task.status();
  }

  private Map<TopicPartition, OffsetAndMetadata> taken() {
    return Map.of(PARTITION, new OffsetAndMetadata(next));
  }

  @Override
  public void close() {
    task.stop();
    server.close();
  }
}
