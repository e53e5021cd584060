package io.walhouse.transforms;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.ChangeReader;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.envelope.FanoutRecord;
import io.walhouse.contract.envelope.RecordKeys;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.contract.envelope.RecordNaming;
import io.walhouse.contract.envelope.SchemaHeader;
import io.walhouse.contract.envelope.Tombstones;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.contract.runtime.Initializer;
import io.walhouse.contract.runtime.ReleaseVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * Applies mapper.json to the records of a source or a sink. A record stays on its topic: the
 * destinations travel in the shapes of its changes.
 */
public final class ApplyMapper<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  private final ChangeReader reader = new ChangeReader();
  private final BoundedCache<Shape, Envelope> envelopes = BoundedCache.byIdentity();
  private final BoundedCache<List<Envelope>, FanoutRecord> fanouts = BoundedCache.byEquality();
  private final SchemaHeader schemas = new SchemaHeader();
  private final BoundedCache<Shape, List<Shape>> entries = BoundedCache.byIdentity();
  private Mapper mapper;

  /**
   * That of the last record. The source decides it, since only it sees the converter's settings.
   */
  private RecordNaming naming = RecordNaming.EXACT;

  private RecordKeys keys = new RecordKeys(naming);

  /** What the last delete became. Empty if it lost its key, and null before the first. */
  private @Nullable List<Change> lastDelete;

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
    if (record instanceof SourceRecord && RecordNaming.of(record.valueSchema()) != naming) {
      naming = RecordNaming.of(record.valueSchema());
      keys = new RecordKeys(naming);
    }
    Change first = changes.get(0);
    List<Change> mapped =
        changes.size() == 1
            ? mapper.map(first)
            : changes.stream().flatMap(change -> mapper.map(change).stream()).toList();
    RecordLink link = RecordLink.of(record);
    boolean keepKey =
        (showsKey(mapped) && !mustOutliveKey(link, mapped)) || ordersByKey(record, first);
    if (first.op() == Op.DELETE) {
      lastDelete = keepKey ? mapped : List.of();
    }
    if (link != null && first.commit().isOrdered()) {
      mapped = withPlaceholders(mapped, first);
    }
    if (mapped.isEmpty()) {
      // The sink may hold a table that has just left the mapper. This event has no values.
      return first.op() == Op.DROP && link == null ? record : null;
    }
    Struct value = value(record.topic(), mapped);
    Object key = keepKey ? record.key() : null;
    Schema keySchema = keepKey ? record.keySchema() : null;
    if (link != null && !keepKey) {
      Shape shape = mapped.get(0).shape();
      Struct made =
          first.op() == Op.SHAPE && link.position().equals(link.previous())
              ? keys.ofAnnouncement(record.topic(), shape, link)
              : keys.unique(record.topic(), shape, link);
      key = made;
      keySchema = made.schema();
    }
    R result =
        record.newRecord(
            record.topic(),
            record.kafkaPartition(),
            keySchema,
            key,
            value.schema(),
            value,
            record.timestamp());
    if (link != null && SchemaHeader.isOn(result)) {
      schemas.attach(result);
    }
    return result;
  }

  /**
   * If an entry drops a linked record, it sends a SHAPE event instead, so that the sink misses no
   * link.
   */
  private List<Change> withPlaceholders(List<Change> mapped, Change original) {
    List<Shape> shapes = entries.get(original.shape(), mapper::map);
    if (shapes.size() == 1 && !mapped.isEmpty()) {
      return mapped;
    }
    List<Change> all = new ArrayList<>(mapped);
    for (Shape shape : shapes) {
      if (mapped.stream()
          .noneMatch(
              change ->
                  shape.route().scripted()
                      ? change.shape().route().scripted()
                      : change.shape().route().equals(shape.route()))) {
        all.add(Change.control(shape, Op.SHAPE, original.commit(), original.ordinal()));
      }
    }
    return all;
  }

  /**
   * Maps a tombstone. The next reader sees the mapped delete, and must not take the tombstone for a
   * second one.
   */
  private @Nullable R tombstone(R record) {
    if (lastDelete != null && lastDelete.isEmpty()) {
      return null;
    }
    if (lastDelete != null
        && record instanceof SourceRecord
        && record.headers().lastWithName(Tombstones.DELETE_HEADER) != null) {
      Tombstones.attach(
          record, value(record.topic(), lastDelete.stream().map(Tombstones::keyOnly).toList()));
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

  /** Whether compaction by the row's key would take a change that a destination needs. */
  private static boolean mustOutliveKey(@Nullable RecordLink link, List<Change> mapped) {
    return link != null
        && link.compactedMillis() > 0
        && !mapped.stream().map(Change::shape).allMatch(RecordKeys::toleratesCompaction);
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
    return fanouts.get(parts, FanoutRecord::new).value(mapped);
  }

  private Envelope envelope(String topic, Change change) {
    return envelopes.get(change.shape(), shape -> new Envelope(topic, shape, naming));
  }

  @Override
  public ConfigDef config() {
    return MapperConfig.definition();
  }

  @Override
  public String version() {
    return ReleaseVersion.version();
  }

  @Override
  public void close() {}
}
