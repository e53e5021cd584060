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
import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.state.SourceOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Turns changes into records, and holds them until they are whole.
 *
 * <p>Records carry the checkpoint that was true before the first of them. Only the last record of
 * an emptied outbox carries the new one, so no stored offset is ever ahead of its rows.
 */
public final class RecordBuffer {
  private static final long MAX_BYTES = 1 << 20;
  private static final long LOOKUP_BYTES = 16 << 20;
  private static final int LOCKED_MILLIS = 100;

  private final TableReader reader;
  private final WalMarkers markers;
  private final StreamState streamState;
  private final Map<String, String> partition;
  private final int maxRecords;
  private final boolean tombstones;
  private final List<IncompleteRow> gaps = new ArrayList<>();
  private List<SourceRecord> records = new ArrayList<>();
  private int released;
  private long bytes;
  private SourceOffset sourceOffset;
  private boolean unflushed;

  public RecordBuffer(
      TableReader reader,
      WalMarkers markers,
      StreamState streamState,
      SourceOffset start,
      Map<String, String> partition,
      int maxRecords,
      boolean tombstones) {
    this.reader = reader;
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
    gaps.addAll(lacking);
    add(captured, change);
  }

  /** The last event of a table whose columns are no longer known. */
  void farewell(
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

  /** Notes that the records show a new snapshot, which must be durable before they leave. */
  public void awaitFlush() {
    unflushed = true;
  }

  public void count(long moreBytes) {
    bytes += moreBytes;
  }

  /** Nothing may be added to a full outbox but what must stay in order with its last change. */
  public boolean isFull() {
    return records.size() >= maxRecords || bytes >= MAX_BYTES || released > 0;
  }

  public boolean isEmpty() {
    return records.isEmpty();
  }

  /** The checkpoint that the released records have reached. */
  public SourceOffset sourceOffset() {
    return sourceOffset;
  }

  /** Moves the checkpoint without a record. The outbox must be empty. */
  public SourceOffset advance() {
    sourceOffset =
        sourceOffset
            .advance(streamState.position(), streamState.state())
            .with(streamState.witness());
    return sourceOffset;
  }

  /** Releases all records, or as many as memory allows where large values must be read. */
  public List<SourceRecord> release(Consumer<CapturedTable> unreadable)
      throws InterruptedException {
    List<SourceRecord> whole = gaps.isEmpty() ? records : releaseWithLookups(unreadable);
    if (unflushed) {
      markers.flush();
      unflushed = false;
    }
    if (!gaps.isEmpty()) {
      sourceOffset = sourceOffset.with(streamState.witness());
    } else {
      records = new ArrayList<>(Math.min(whole.size() + 16, maxRecords + 2));
      released = 0;
      bytes = 0;
      if (!whole.isEmpty()) {
        SourceRecord last = whole.get(whole.size() - 1);
        whole.set(
            whole.size() - 1,
            record(last.topic(), (Struct) last.key(), (Struct) last.value(), advance()));
      }
    }
    return whole;
  }

  private List<SourceRecord> releaseWithLookups(Consumer<CapturedTable> unreadable)
      throws InterruptedException {
    lookUp(unreadable);
    int end =
        gaps.stream()
            .filter(incomplete -> incomplete.outcome == IncompleteRow.Outcome.OPEN)
            .mapToInt(incomplete -> incomplete.index)
            .findFirst()
            .orElse(records.size());
    for (IncompleteRow incomplete : gaps) {
      if (incomplete.index < end && incomplete.outcome == IncompleteRow.Outcome.GONE) {
        abandon(incomplete);
      }
    }
    gaps.removeIf(incomplete -> incomplete.index < end);
    List<SourceRecord> whole = new ArrayList<>();
    for (; released < end; released++) {
      SourceRecord record = records.set(released, null);
      if (record != null) {
        whole.add(record);
      }
    }
    return whole;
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

  private void lookUp(Consumer<CapturedTable> unreadable) throws InterruptedException {
    Map<IncompleteRow.Subject, List<IncompleteRow>> open = new LinkedHashMap<>();
    gaps.stream()
        .filter(incomplete -> incomplete.outcome == IncompleteRow.Outcome.OPEN)
        .forEach(
            incomplete ->
                open.computeIfAbsent(incomplete.subject, subject -> new ArrayList<>())
                    .add(incomplete));
    reader.session().awaitVisible(streamState.unseen());
    long budget = LOOKUP_BYTES;
    for (Map.Entry<IncompleteRow.Subject, List<IncompleteRow>> table : open.entrySet()) {
      try {
        budget = new MissingValueReader(table.getKey(), table.getValue()).run(reader, budget);
        unflushed |= !table.getKey().evaluates();
      } catch (LockConflictException e) {
        Thread.sleep(LOCKED_MILLIS);
        return;
      } catch (PostgresException e) {
        if (!e.isBadValue()) {
          throw e;
        }
        table.getValue().forEach(incomplete -> incomplete.outcome = IncompleteRow.Outcome.GONE);
        unreadable.accept(table.getKey().captured());
      }
      if (budget < 0) {
        return;
      }
    }
  }
}
