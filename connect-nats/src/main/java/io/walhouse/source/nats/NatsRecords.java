package io.walhouse.source.nats;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.transforms.Mapper;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Makes Connect records of batches. They have no offset: JetStream keeps the position. */
final class NatsRecords {
  private static final Map<String, String> PARTITION = Map.of("source", "nats");

  private final String topicPrefix;
  private final Map<String, MessageMapper> tables = new LinkedHashMap<>();
  private final BoundedCache<Shape, Topic> topics = BoundedCache.byIdentity();

  private record Topic(String name, Envelope envelope) {}

  /** A record with its batch, which is null for an announcement. Hosts confirm this same object. */
  static final class BatchRecord extends SourceRecord {
    final @Nullable MessageBatch batch;

    private BatchRecord(
        String topic, @Nullable Struct key, Struct value, @Nullable MessageBatch batch) {
      super(
          PARTITION,
          Map.of(),
          topic,
          key == null ? null : key.schema(),
          key,
          value.schema(),
          value);
      this.batch = batch;
    }
  }

  NatsRecords(NatsConfig config, List<SubjectConfig> subjects) {
    if (Mapper.ofConnector(config.originalsStrings()) != null) {
      throw new ActionableException(
          "The NATS source has ApplyMapper among its transforms, which cannot see into payloads.",
          "Remove it, and name the file in " + NatsConfig.MAPPER + ".");
    }
    topicPrefix = config.getString(NatsConfig.TOPIC_PREFIX);
    Path plugins = Path.of(config.getString(NatsConfig.PLUGINS));
    Mapper mapper =
        config
            .text(NatsConfig.MAPPER)
            .map(file -> Mapper.load(Path.of(file), plugins))
            .orElse(null);
    if (mapper != null) {
      mapper.check(subjects.stream().map(SubjectConfig::tableName).toList());
    }
    String client = config.getString(NatsConfig.CLIENT_NAME);
    for (SubjectConfig subject : subjects) {
      tables.computeIfAbsent(
          subject.table(), any -> new MessageMapper(subject.tableName(), client, mapper));
    }
  }

  List<SourceRecord> announcements() {
    List<SourceRecord> records = new ArrayList<>();
    for (MessageMapper table : tables.values()) {
      table.announcements().forEach(change -> records.add(record(change, null)));
    }
    return records;
  }

  /** A mapper may make any number of records of a message. */
  void add(MessageBatch batch, List<SourceRecord> records) {
    MessageMapper table = requireNonNull(tables.get(batch.inbox.subject.table()));
    Consumer<Change> out = change -> records.add(record(change, batch));
    for (ReceivedMessage message : batch.messages()) {
      table.changes(message, out);
    }
  }

  private SourceRecord record(Change change, @Nullable MessageBatch batch) {
    Topic topic = topics.get(change.shape(), this::topic);
    return new BatchRecord(
        topic.name(), topic.envelope().key(change), topic.envelope().value(change), batch);
  }

  private Topic topic(Shape shape) {
    String name = topicPrefix + "." + shape.origin().table().toString().replaceAll("[^\\w.-]", "_");
    return new Topic(name, new Envelope(name, shape));
  }
}
