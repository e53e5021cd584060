package io.walhouse.source.capture;

import io.walhouse.contract.Change;
import io.walhouse.contract.Commit;
import io.walhouse.contract.Identity;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Revision;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.catalog.YieldException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.state.Checkpoint;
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
public final class Outbox {
  private static final long MAX_BYTES = 1 << 20;
  private static final long LOOKUP_BYTES = 16 << 20;
  private static final int LOCKED_MILLIS = 100;

  private final TableReader reader;
  private final Markers markers;
  private final Ledger ledger;
  private final Map<String, String> partition;
  private final int maxRecords;
  private final boolean tombstones;
  private final List<Gap> gaps = new ArrayList<>();
  private List<SourceRecord> records = new ArrayList<>();
  private int released;
  private long bytes;
  private Checkpoint checkpoint;
  private boolean unflushed;

  public Outbox(
      TableReader reader,
      Markers markers,
      Ledger ledger,
      Checkpoint start,
      Map<String, String> partition,
      int maxRecords,
      boolean tombstones) {
    this.reader = reader;
    this.markers = markers;
    this.ledger = ledger;
    this.checkpoint = start;
    this.partition = partition;
    this.maxRecords = maxRecords;
    this.tombstones = tombstones;
  }

  public void add(Capture capture, Change change) {
    add(capture.topic(), capture.envelope(), change);
  }

  /** Adds a change whose rows lack values. */
  void add(Capture capture, Change change, List<Gap> lacking) {
    lacking.forEach(gap -> gap.index = records.size());
    gaps.addAll(lacking);
    add(capture, change);
  }

  /** The last event of a table whose columns are no longer known. */
  void farewell(String topic, Origin origin, Op op, Commit commit, Revision revision) {
    Shape shape = new Shape(origin, List.of(), List.of(), Identity.NONE, Route.DEFAULT, revision);
    add(topic, new Envelope(topic, shape), Change.control(shape, op, commit, 0));
  }

  private void add(String topic, Envelope envelope, Change change) {
    Struct key = envelope.key(change);
    records.add(record(topic, key, envelope.value(change), checkpoint));
    if (tombstones && key != null && change.op() == Op.DELETE) {
      records.add(record(topic, key, null, checkpoint));
    }
  }

  /** One partition for each table keeps its rows, sweeps and shapes in order. */
  private SourceRecord record(
      String topic, @Nullable Struct key, @Nullable Struct value, Checkpoint offset) {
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
  public Checkpoint checkpoint() {
    return checkpoint;
  }

  /** Moves the checkpoint without a record. The outbox must be empty. */
  public Checkpoint advance() {
    checkpoint = checkpoint.advance(ledger.position(), ledger.state()).with(ledger.witness());
    return checkpoint;
  }

  /** Releases all records, or as many as memory allows where large values must be read. */
  public List<SourceRecord> release(Consumer<Capture> unreadable) throws InterruptedException {
    List<SourceRecord> whole = gaps.isEmpty() ? records : releaseWithLookups(unreadable);
    if (unflushed) {
      markers.flush();
      unflushed = false;
    }
    if (!gaps.isEmpty()) {
      checkpoint = checkpoint.with(ledger.witness());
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

  private List<SourceRecord> releaseWithLookups(Consumer<Capture> unreadable)
      throws InterruptedException {
    lookUp(unreadable);
    int end =
        gaps.stream()
            .filter(gap -> gap.outcome == Gap.Outcome.OPEN)
            .mapToInt(gap -> gap.index)
            .findFirst()
            .orElse(records.size());
    for (Gap gap : gaps) {
      if (gap.index < end && gap.outcome == Gap.Outcome.GONE) {
        abandon(gap);
      }
    }
    gaps.removeIf(gap -> gap.index < end);
    List<SourceRecord> whole = new ArrayList<>();
    for (; released < end; released++) {
      SourceRecord record = records.set(released, null);
      if (record != null) {
        whole.add(record);
      }
    }
    return whole;
  }

  private void abandon(Gap gap) {
    Change left = gap.abandon();
    Capture capture = gap.subject.capture();
    if (left == null) {
      records.set(gap.index, null);
    } else if (left.op() == Op.SUPERSEDED) {
      records.set(
          gap.index, record(capture.topic(), null, capture.envelope().value(left), checkpoint));
    }
  }

  private void lookUp(Consumer<Capture> unreadable) throws InterruptedException {
    Map<Gap.Subject, List<Gap>> open = new LinkedHashMap<>();
    gaps.stream()
        .filter(gap -> gap.outcome == Gap.Outcome.OPEN)
        .forEach(gap -> open.computeIfAbsent(gap.subject, subject -> new ArrayList<>()).add(gap));
    reader.session().awaitVisible(ledger.unseen());
    long budget = LOOKUP_BYTES;
    for (Map.Entry<Gap.Subject, List<Gap>> table : open.entrySet()) {
      try {
        budget = new Lookup(table.getKey(), table.getValue()).run(reader, budget);
        unflushed |= !table.getKey().evaluates();
      } catch (YieldException e) {
        Thread.sleep(LOCKED_MILLIS);
        return;
      } catch (PostgresException e) {
        if (!e.isBadValue()) {
          throw e;
        }
        table.getValue().forEach(gap -> gap.outcome = Gap.Outcome.GONE);
        unreadable.accept(table.getKey().capture());
      }
      if (budget < 0) {
        return;
      }
    }
  }
}
