package io.walhouse.transforms;

import io.walhouse.contract.Cache;
import io.walhouse.contract.Change;
import io.walhouse.contract.Initializer;
import io.walhouse.contract.Op;
import io.walhouse.contract.Release;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.ChangeReader;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.envelope.Fanout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.transforms.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * Applies mapper.json to the records of a source or a sink. A record stays on its topic: the
 * destinations travel in the shapes of its changes.
 */
public final class ApplyMapper<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  private final ChangeReader reader = new ChangeReader();
  private final Cache<Shape, Envelope> envelopes = Cache.byIdentity();
  private final Cache<List<Envelope>, Fanout> fanouts = Cache.byEquality();
  private Mapper mapper;
  private boolean lastDeleteKeptItsKey = true;

  @Override
  @Initializer
  public void configure(Map<String, ?> settings) {
    mapper = new MapperConfig(settings).mapper();
  }

  /** Synchronized because Debezium's engine calls one instance from several threads. */
  @Override
  public synchronized @Nullable R apply(R record) {
    List<Change> changes = reader.read(record);
    if (changes.isEmpty()) {
      return record.value() == null ? tombstone(record) : record;
    }
    Change first = changes.get(0);
    List<Change> mapped =
        changes.size() == 1
            ? mapper.map(first)
            : changes.stream().flatMap(change -> mapper.map(change).stream()).toList();
    boolean keepKey = showsKey(mapped) || ordersByKey(record, first);
    if (first.op() == Op.DELETE) {
      lastDeleteKeptItsKey = keepKey && !mapped.isEmpty();
    }
    if (mapped.isEmpty()) {
      return null;
    }
    Struct value = value(record.topic(), mapped);
    return record.newRecord(
        record.topic(),
        record.kafkaPartition(),
        keepKey ? record.keySchema() : null,
        keepKey ? record.key() : null,
        value.schema(),
        value,
        record.timestamp());
  }

  /** The next reader sees the mapped delete, and could not tell that this only follows it. */
  private @Nullable R tombstone(R record) {
    if (!lastDeleteKeptItsKey) {
      return null;
    }
    if (record.headers().lastWithName(Envelope.TOMBSTONE_HEADER) == null) {
      record.headers().addBoolean(Envelope.TOMBSTONE_HEADER, true);
    }
    return record;
  }

  /** Whether the values hold the source's key anyway. A script may have hidden it. */
  private static boolean showsKey(List<Change> mapped) {
    for (Change change : mapped) {
      if (!change.shape().key().isEmpty() && !change.shape().route().scripted()) {
        return true;
      }
    }
    return false;
  }

  /** Changes without a version stay in order only while their key picks the partition. */
  private static boolean ordersByKey(ConnectRecord<?> record, Change change) {
    return !change.commit().isOrdered() && record.kafkaPartition() == null;
  }

  private Struct value(String topic, List<Change> mapped) {
    if (mapped.size() == 1) {
      return envelope(topic, mapped.get(0)).value(mapped.get(0));
    }
    List<Envelope> parts = new ArrayList<>(mapped.size());
    for (Change change : mapped) {
      parts.add(envelope(topic, change));
    }
    return fanouts.get(parts, Fanout::new).value(mapped);
  }

  private Envelope envelope(String topic, Change change) {
    return envelopes.get(change.shape(), shape -> new Envelope(topic, shape));
  }

  @Override
  public ConfigDef config() {
    return MapperConfig.definition();
  }

  @Override
  public String version() {
    return Release.version();
  }

  @Override
  public void close() {}
}
