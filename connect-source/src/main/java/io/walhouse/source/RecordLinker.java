package io.walhouse.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.envelope.RecordKeys;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.contract.envelope.RecordLink.Position;
import io.walhouse.contract.envelope.RecordNaming;
import io.walhouse.contract.envelope.SchemaHeader;
import io.walhouse.contract.envelope.Tombstones;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.state.ProducedLinks;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.state.TableFingerprint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Prepares records for Kafka, which may lose or compact them: each gets a {@link RecordLink} and a
 * key.
 *
 * <p>An offset holds the position of each table's last record up to it. So after a crash the first
 * record links back to one that is in Kafka, and all that followed that one is sent again.
 */
final class RecordLinker {
  private static final long FIRST_ANNOUNCEMENT_MILLIS = 5000;
  private static final long MAX_ANNOUNCEMENT_MILLIS = 300_000;
  private static final long IDLE_CHECK_MILLIS = 1000;

  private final CaptureRules rules;
  private final Map<String, String> partition;
  private final String connector;
  private final String pipeline;
  private final long compactedMillis;
  private final boolean flattened;
  private final Map<Long, TableLinks> tables = new HashMap<>();
  private final BoundedCache<Shape, Envelope> envelopes = BoundedCache.byIdentity();
  private final TopicNames topics = new TopicNames();
  private final RecordNaming naming;
  private final RecordKeys keys;
  private final OffsetSizeLimit sizeLimit;
  private final @Nullable SchemaHeader schemas;
  private String system = "";
  private long run;

  /** The highest sequence number of any table. A table that returns continues above it. */
  private long highest;

  private long now;
  private long nextIdleCheck = System.nanoTime() / 1_000_000;
  private @Nullable Change lastDelete;

  /** The last record's offset, without and with its links. */
  private @Nullable SourceOffset unlinked;

  private @Nullable SourceOffset linked;

  /** Where the links of one table stand. */
  private static final class TableLinks {
    Position position;
    String name = "";
    String topic = "";
    boolean moved;

    /** The names of the columns that the table's last record had. */
    List<String> columns = List.of();

    long lastChangeMillis;
    long announceMillis;

    /** Null before the table's first record of this run, and just after a rename. */
    @Nullable Shape shape;

    CommitPosition commit = CommitPosition.unordered(0);

    TableLinks(Position position) {
      this.position = position;
    }
  }

  RecordLinker(SourceConfig config, CaptureRules rules) {
    this.rules = rules;
    partition = config.partition();
    connector = config.name();
    pipeline = partition + " " + config.getString(SourceSettings.DATABASE);
    compactedMillis = config.compactedMillis();
    flattened = config.flattens();
    naming = config.naming();
    keys = new RecordKeys(naming);
    sizeLimit = new OffsetSizeLimit(config.getInt(SourceSettings.MAX_OFFSET_BYTES));
    schemas = config.dropsSchemas() ? new SchemaHeader() : null;
  }

  /** {@code stored} is the offset as it was last read back, which it is before each connection. */
  List<SourceRecord> link(List<SourceRecord> records, @Nullable SourceOffset stored) {
    now = System.nanoTime() / 1_000_000;
    List<SourceRecord> result = new ArrayList<>(records.size());
    if (!records.isEmpty()) {
      follow(stored);
      system = ((SourceOffset) records.get(0).sourceOffset()).state().history().system();
      records.forEach(record -> result.add(link(record)));
      sizeLimit.check(requireNonNull(linked));
    }
    if (linked != null && now - nextIdleCheck >= 0 && !flattened) {
      nextIdleCheck = now + IDLE_CHECK_MILLIS;
      tables.values().forEach(tableLinks -> announceIfIdle(tableLinks, result));
    }
    return result;
  }

  /** Starts a run: at first, and when another task has had the slot in between. */
  private void follow(@Nullable SourceOffset stored) {
    ProducedLinks links = stored == null ? null : stored.links();
    if (run != 0 && (links == null || links.run() <= run)) {
      return;
    }
    // The clock orders it after any run that ended without storing an offset.
    run = Math.max(System.currentTimeMillis(), links == null ? 0 : links.run() + 1);
    tables.clear();
    if (links != null) {
      links.topics().forEach(topics::of);
      links.last().forEach((table, position) -> tables.put(table, new TableLinks(position)));
      links.last().values().forEach(position -> highest = Math.max(highest, position.sequence()));
    }
    if (stored != null) {
      stored.state().tables().forEach(this::recall);
    }
  }

  private void recall(long oid, TableFingerprint table) {
    topics.of(rules.topic(table.name()));
    TableLinks tableLinks = tables.get(oid);
    if (tableLinks != null) {
      tableLinks.columns =
          table.columns().stream()
              .filter(column -> !column.rule().equals(TableFingerprint.Column.HIDDEN))
              .map(TableFingerprint.Column::name)
              .toList();
    }
  }

  private SourceRecord link(SourceRecord record) {
    SourceOffset sourceOffset = (SourceOffset) record.sourceOffset();
    Change change = Envelope.unwrap(record.value());
    if (change == null) {
      return record.value() == null
          ? tombstone(record, requireNonNull(lastDelete))
          : record(
              record.topic(),
              record.kafkaPartition(),
              record.key(),
              record.value(),
              offset(sourceOffset));
    }
    TableLinks tableLinks = tableLinks(change.shape(), record.topic());
    boolean repeats = !adoptColumns(tableLinks, change.shape()) && change.op() == Op.SHAPE;
    RecordLink link = advance(tableLinks, change, repeats);
    boolean renames = naming != RecordNaming.EXACT;
    Object key =
        renames && record.key() != null ? envelope(change.shape()).key(change) : record.key();
    if (key == null) {
      key =
          repeats
              ? keys.ofAnnouncement(tableLinks.topic, change.shape(), link)
              : keys.unique(tableLinks.topic, change.shape(), link);
    }
    lastDelete = change.op() == Op.DELETE ? change : null;
    Object value = renames ? value(change) : record.value();
    return stamp(record(tableLinks.topic, 0, key, value, offset(sourceOffset)), link);
  }

  /** Returns whether a column has been added, dropped or renamed since the table's last record. */
  @SuppressWarnings("ReferenceEquality") // The source reuses a shape's instance.
  private static boolean adoptColumns(TableLinks tableLinks, Shape shape) {
    if (tableLinks.shape == shape || shape.columns().isEmpty()) {
      return false;
    }
    List<String> before = tableLinks.columns;
    tableLinks.columns = shape.columns().stream().map(Column::name).toList();
    return !before.isEmpty() && !before.equals(tableLinks.columns);
  }

  private SourceRecord stamp(SourceRecord record, RecordLink link) {
    record.headers().addString(RecordLink.HEADER, link.header());
    if (schemas != null && record.value() != null) {
      schemas.attach(record);
    }
    return record;
  }

  @SuppressWarnings("ReferenceEquality") // The source reuses a shape's instance.
  private TableLinks tableLinks(Shape shape, String topic) {
    long table = shape.origin().id();
    TableLinks tableLinks = tables.computeIfAbsent(table, any -> new TableLinks(Position.NONE));
    if (tableLinks.shape != shape) {
      long hash =
          UUID.nameUUIDFromBytes((pipeline + " " + system).getBytes(UTF_8))
              .getLeastSignificantBits();
      tableLinks.name = Long.toHexString(hash) + "/" + table;
      tableLinks.topic = topics.of(topic);
    }
    return tableLinks;
  }

  /**
   * Every record brings its shape, so one that only {@code repeats} the columns may be lost without
   * harm. One that changes them takes a position, by which {@code wait} can tell that it has
   * arrived.
   */
  private RecordLink advance(TableLinks tableLinks, Change change, boolean repeats) {
    Op op = change.op();
    Position previous = tableLinks.position;
    if (!repeats) {
      long sequence = (previous.equals(Position.NONE) ? highest : previous.sequence()) + 1;
      highest = Math.max(highest, sequence);
      tableLinks.position = new Position(run, sequence);
    }
    RecordLink link = link(tableLinks, previous);
    tableLinks.moved = op == Op.RENAME || (repeats && tableLinks.moved);
    tableLinks.shape = op == Op.RENAME || op == Op.DROP ? null : change.shape();
    tableLinks.commit = change.commit();
    tableLinks.lastChangeMillis = now;
    tableLinks.announceMillis = now + FIRST_ANNOUNCEMENT_MILLIS;
    if (op == Op.DROP) {
      tables.remove(change.shape().origin().id());
    }
    return link;
  }

  private RecordLink link(TableLinks tableLinks, Position previous) {
    return new RecordLink(
        tableLinks.name,
        previous,
        tableLinks.position,
        tableLinks.moved,
        compactedMillis,
        connector);
  }

  /** Flattened rows have no versions, so their tombstone is a plain one like Debezium's. */
  private SourceRecord tombstone(SourceRecord record, Change delete) {
    TableLinks tableLinks = tableLinks(delete.shape(), record.topic());
    Object key = naming == RecordNaming.EXACT ? record.key() : envelope(delete.shape()).key(delete);
    SourceRecord result =
        record(tableLinks.topic, 0, key, null, offset((SourceOffset) record.sourceOffset()));
    if (!flattened) {
      result.headers().addBoolean(Envelope.TOMBSTONE_HEADER, true);
      Tombstones.attach(
          stamp(result, link(tableLinks, tableLinks.position)), value(Tombstones.keyOnly(delete)));
    }
    return result;
  }

  /**
   * The loss of a table's last records shows only in a later one. So an idle table announces its
   * shape again, each time that it has been idle for twice as long.
   */
  private void announceIfIdle(TableLinks tableLinks, List<SourceRecord> records) {
    Shape shape = tableLinks.shape;
    if (shape == null || now - tableLinks.announceMillis < 0) {
      return;
    }
    tableLinks.announceMillis =
        now + Math.min(now - tableLinks.lastChangeMillis, MAX_ANNOUNCEMENT_MILLIS);
    RecordLink link = link(tableLinks, tableLinks.position);
    CommitPosition commit =
        new CommitPosition(
            tableLinks.commit.epoch(),
            tableLinks.commit.lsn(),
            0,
            System.currentTimeMillis() * 1000);
    SourceRecord record =
        record(
            tableLinks.topic,
            0,
            keys.ofAnnouncement(tableLinks.topic, shape, link),
            value(Change.control(shape, Op.SHAPE, commit, 0)),
            requireNonNull(linked));
    records.add(stamp(record, link));
  }

  private Struct value(Change change) {
    return envelope(change.shape()).value(change);
  }

  private Envelope envelope(Shape shape) {
    return envelopes.get(
        shape, any -> new Envelope(rules.topic(shape.origin().table()), shape, naming));
  }

  /**
   * An offset first appears on the last record that it covers, so the present positions belong to
   * it.
   */
  @SuppressWarnings("ReferenceEquality") // Comparing offsets would pack their states.
  private SourceOffset offset(SourceOffset sourceOffset) {
    if (sourceOffset != unlinked || linked == null) {
      Map<Long, Position> last = new HashMap<>();
      tables.forEach((table, tableLinks) -> last.put(table, tableLinks.position));
      unlinked = sourceOffset;
      linked = sourceOffset.with(new ProducedLinks(run, last, topics.taken()));
    }
    return linked;
  }

  private SourceRecord record(
      String topic,
      @Nullable Integer number,
      @Nullable Object key,
      @Nullable Object value,
      SourceOffset offset) {
    return new SourceRecord(
        partition,
        offset,
        topic,
        number,
        key instanceof Struct struct ? struct.schema() : null,
        key,
        value instanceof Struct struct ? struct.schema() : null,
        value);
  }
}
