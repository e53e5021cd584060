package io.walhouse.source.capture;

import io.walhouse.contract.Change;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.state.SourceOffset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Turns changes into records, and holds them until no value is missing.
 *
 * <p>Records carry the offset from before the first of them. Only the record that empties the
 * buffer carries the new offset, so no stored offset is ever ahead of its rows.
 *
 * <p>Reading missing values takes a round trip, however many they are. So where the server is far
 * away, the buffer gathers several batches for one.
 */
public final class RecordBuffer {
  private static final long MAX_BYTES = 1 << 20;

  /** The buffer gathers one batch for each such part of a round trip. */
  private static final Duration ROUND_TRIP_PER_BATCH = Duration.ofMillis(4);

  private static final long MAX_BATCHES =
      Math.min(16, Runtime.getRuntime().maxMemory() / (15 * MAX_BYTES));
  private static final int MAX_GATHERED_RECORDS = 32_768;

  private final IncompleteRow.Resolver resolver;
  private final WalMarkers markers;
  private final StreamState streamState;
  private final Map<String, String> partition;
  private final int maxRecords;
  private final int batches;
  private final boolean tombstones;
  private final List<IncompleteRow> incompleteRows = new ArrayList<>();
  private List<SourceRecord> records = new ArrayList<>();
  private int released;

  /** The records before this index lack no value. */
  private int resolved;

  private long bytes;
  private SourceOffset sourceOffset;
  private boolean unflushed;

  public RecordBuffer(
      TableReader reader,
      Duration roundTrip,
      PostgresWalMarkers markers,
      StreamState streamState,
      SourceOffset start,
      Map<String, String> partition,
      int maxRecords,
      boolean tombstones) {
    this(
        new MissingValueReader(reader, streamState, markers),
        (int) Math.max(1, Math.min(roundTrip.dividedBy(ROUND_TRIP_PER_BATCH), MAX_BATCHES)),
        markers,
        streamState,
        start,
        partition,
        maxRecords,
        tombstones);
  }

  RecordBuffer(
      IncompleteRow.Resolver resolver,
      int batches,
      WalMarkers markers,
      StreamState streamState,
      SourceOffset start,
      Map<String, String> partition,
      int maxRecords,
      boolean tombstones) {
    this.resolver = resolver;
    this.batches = batches;
    this.markers = markers;
    this.streamState = streamState;
    this.sourceOffset = start;
    this.partition = partition;
    this.maxRecords = maxRecords;
    this.tombstones = tombstones;
  }

  public void add(CapturedTable captured, Change change) {
    add(captured.topic(), captured.envelope(), change);
  }

  /** Adds a change whose rows lack values. */
  void add(CapturedTable captured, Change change, List<IncompleteRow> lacking) {
    lacking.forEach(incomplete -> incomplete.index = records.size());
    incompleteRows.addAll(lacking);
    add(captured, change);
  }

  /** The last event of a table whose columns are no longer known. */
  void addFinalEvent(
      String topic, TableOrigin origin, Op op, CommitPosition commit, ShapeRevision revision) {
    Shape shape =
        new Shape(origin, List.of(), List.of(), RowIdentity.NONE, Route.DEFAULT, revision);
    add(topic, new Envelope(topic, shape), Change.control(shape, op, commit, 0));
  }

  private void add(String topic, Envelope envelope, Change change) {
    Struct key = envelope.key(change);
    records.add(record(topic, key, envelope.value(change), sourceOffset));
    if (tombstones && key != null && change.op() == Op.DELETE) {
      records.add(record(topic, key, null, sourceOffset));
    }
  }

  /** One partition for each table keeps its rows, sweeps and shapes in order. */
  private SourceRecord record(
      String topic, @Nullable Struct key, @Nullable Struct value, SourceOffset offset) {
    var record =
        new SourceRecord(
            partition,
            offset,
            topic,
            0,
            key == null ? null : key.schema(),
            key,
            value == null ? null : value.schema(),
            value);
    if (value == null) {
      record.headers().addBoolean(Envelope.TOMBSTONE_HEADER, true);
    }
    return record;
  }

  /**
   * Notes that the records come from a query, whose snapshot must be durable before they are sent.
   */
  public void requireFlush() {
    unflushed = true;
  }

  public void countBytes(long moreBytes) {
    bytes += moreBytes;
  }

  /** Once it is full, add only records that must stay together with the last change. */
  public boolean isFull() {
    return released > 0 || (hasBatch() && !isGathering());
  }

  private boolean hasBatch() {
    return records.size() >= maxRecords || bytes >= MAX_BYTES;
  }

  /** Whether it holds a whole batch, and takes more before it reads their missing values. */
  public boolean isGathering() {
    return hasBatch()
        && !incompleteRows.isEmpty()
        && records.size() < Math.min(batches * maxRecords, MAX_GATHERED_RECORDS)
        && bytes < batches * MAX_BYTES;
  }

  public boolean isEmpty() {
    return records.isEmpty();
  }

  /** The offset that the released records have reached. */
  public SourceOffset sourceOffset() {
    return sourceOffset;
  }

  /** Moves the offset without a record. The buffer must be empty. */
  public SourceOffset advance() {
    sourceOffset =
        sourceOffset
            .advance(streamState.position(), streamState.state())
            .withCatalogLsn(streamState.catalogPosition())
            .with(streamState.referenceCommit());
    return sourceOffset;
  }

  /** Releases all records, or as many as memory allows where large values must be read. */
  public List<SourceRecord> release(Consumer<UnreadRows> unreadable) throws InterruptedException {
    boolean whole = incompleteRows.isEmpty() && released == 0;
    if (!whole && released == resolved) {
      resolve(unreadable);
    }
    List<SourceRecord> ready = whole ? records : takeResolved();
    if (unflushed) {
      markers.flush();
      unflushed = false;
    }
    if (!whole && released < records.size()) {
      sourceOffset = sourceOffset.with(streamState.referenceCommit());
    } else {
      records = new ArrayList<>(Math.min(ready.size() + 16, maxRecords + 2));
      released = 0;
      resolved = 0;
      bytes = 0;
      if (!ready.isEmpty()) {
        SourceRecord last = ready.get(ready.size() - 1);
        ready.set(
            ready.size() - 1,
            record(last.topic(), (Struct) last.key(), (Struct) last.value(), advance()));
      }
    }
    return ready;
  }

  private void resolve(Consumer<UnreadRows> unreadable) throws InterruptedException {
    unflushed |=
        resolver.run(
            incompleteRows.stream()
                .filter(row -> row.outcome == IncompleteRow.Outcome.OPEN)
                .toList(),
            unreadable);
    int end =
        incompleteRows.stream()
            .filter(incomplete -> incomplete.outcome == IncompleteRow.Outcome.OPEN)
            .mapToInt(incomplete -> incomplete.index)
            .findFirst()
            .orElse(records.size());
    for (IncompleteRow incomplete : incompleteRows) {
      if (incomplete.index < end && incomplete.outcome == IncompleteRow.Outcome.GONE) {
        abandon(incomplete);
      }
    }
    incompleteRows.removeIf(incomplete -> incomplete.index < end);
    resolved = end;
  }

  /** Takes one batch. */
  private List<SourceRecord> takeResolved() {
    int end = Math.min(resolved, released + maxRecords);
    List<SourceRecord> ready = new ArrayList<>();
    for (; released < end; released++) {
      SourceRecord record = records.set(released, null);
      if (record != null) {
        ready.add(record);
      }
    }
    return ready;
  }

  private void abandon(IncompleteRow incomplete) {
    Change left = incomplete.abandon();
    CapturedTable captured = incomplete.subject.captured();
    if (left == null) {
      records.set(incomplete.index, null);
    } else if (left.op() == Op.SUPERSEDED) {
      records.set(
          incomplete.index,
          record(captured.topic(), null, captured.envelope().value(left), sourceOffset));
    }
  }
}
