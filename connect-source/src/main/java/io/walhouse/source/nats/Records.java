package io.walhouse.source.nats;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Cache;
import io.walhouse.contract.Change;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.Envelope;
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

/** Makes Connect records of lots. They have no offset: JetStream keeps the position. */
final class Records {
  private static final Map<String, String> PARTITION = Map.of("source", "nats");

  private final String topicPrefix;
  private final Map<String, Rows> tables = new LinkedHashMap<>();
  private final Cache<Shape, Topic> topics = Cache.byIdentity();

  private record Topic(String name, Envelope envelope) {}

  /** A record that knows its lot, which an announcement lacks. Hosts hand the same one back. */
  static final class OfLot extends SourceRecord {
    final @Nullable Lot lot;

    private OfLot(String topic, @Nullable Struct key, Struct value, @Nullable Lot lot) {
      super(
          PARTITION,
          Map.of(),
          topic,
          key == null ? null : key.schema(),
          key,
          value.schema(),
          value);
      this.lot = lot;
    }
  }

  Records(NatsConfig config, List<Subject> subjects) {
    if (Mapper.ofConnector(config.originalsStrings()) != null) {
      throw new Problem(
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
      mapper.check(subjects.stream().map(Subject::tableName).toList());
    }
    String client = config.getString(NatsConfig.CLIENT_NAME);
    for (Subject subject : subjects) {
      tables.computeIfAbsent(subject.table(), any -> new Rows(subject.tableName(), client, mapper));
    }
  }

  List<SourceRecord> announcements() {
    List<SourceRecord> records = new ArrayList<>();
    for (Rows rows : tables.values()) {
      rows.announcements().forEach(change -> records.add(record(change, null)));
    }
    return records;
  }

  /** A mapper may make any number of records of a message. */
  void add(Lot lot, List<SourceRecord> records) {
    Rows rows = requireNonNull(tables.get(lot.inbox.subject.table()));
    Consumer<Change> out = change -> records.add(record(change, lot));
    for (Received message : lot.messages()) {
      rows.changes(message, out);
    }
  }

  private SourceRecord record(Change change, @Nullable Lot lot) {
    Topic topic = topics.get(change.shape(), this::topic);
    return new OfLot(
        topic.name(), topic.envelope().key(change), topic.envelope().value(change), lot);
  }

  private Topic topic(Shape shape) {
    String name = topicPrefix + "." + shape.origin().table().toString().replaceAll("[^\\w.-]", "_");
    return new Topic(name, new Envelope(name, shape));
  }
}
