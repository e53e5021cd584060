package io.walhouse.sink.write;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.write.LinkPosition.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The {@link LinkPosition} of each chain: what this task has taken, and what ClickHouse holds.
 *
 * <p>A position is written after its rows are confirmed, and before its offset may be committed. A
 * thread of its own does that. It reads the table before each write, and so notices a server that
 * was restored to an earlier state.
 */
final class LinkTracker implements AutoCloseable {
  private static final long ROUND_MILLIS = 500;
  private static final long IDLE_READ_MILLIS = 3000;

  private final LinksTable table;
  private final OffsetTracker rows;
  private final SenderPool senders;
  private final ScheduledExecutorService thread = DaemonThreads.scheduler("walhouse-sink-links", 1);
  private final OffsetTracker unwritten = new OffsetTracker();
  private final Map<LinkPosition.Key, LinkPosition> taken = new HashMap<>();
  private final Map<LinkPosition.Key, LinkPosition> stored = new HashMap<>();
  private final Map<LinkPosition.Key, Mark> open = new HashMap<>();
  private final List<Mark> marks = new ArrayList<>();

  /** Gaps, which are written at once: they do not claim that any rows have arrived. */
  private final Map<LinkPosition.Key, LinkPosition> urgent = new HashMap<>();

  private final Set<TopicPartition> toRepeat = new HashSet<>();

  /** A linked record has come. A sink for other records needs no access to the table. */
  private volatile boolean needed;

  private volatile boolean current;
  private volatile @Nullable Throwable failure;
  private boolean started;
  private int assignments;
  private long lastRead;

  /** Records of one chain that were taken between two rounds. */
  private static final class Mark {
    final LinkPosition.Key key;
    final TopicPartition partition;
    final OffsetTracker.Hold hold;
    LinkPosition position;
    long lastOffset;
    boolean confirmed;
    long confirmedAt;

    /** ClickHouse was away after it had confirmed the rows. */
    boolean doubted;

    Mark(
        LinkPosition.Key key,
        TopicPartition partition,
        OffsetTracker.Hold hold,
        LinkPosition position) {
      this.key = key;
      this.partition = partition;
      this.hold = hold;
      this.position = position;
    }
  }

  /** {@code rows} tells which offsets are confirmed. */
  LinkTracker(LinksTable table, OffsetTracker rows, SenderPool senders) {
    this.table = table;
    this.rows = rows;
    this.senders = senders;
  }

  /** Only a worker has records with links. */
  void start() {
    started = true;
    var unused = thread.scheduleWithFixedDelay(this::round, 0, ROUND_MILLIS, MILLISECONDS);
  }

  /**
   * Whether the table has been read since the last rebalance, and holds every gap that was found.
   */
  boolean isCurrent() {
    if (!needed) {
      needed = true;
    }
    return current;
  }

  @Nullable Throwable failure() {
    return needed ? failure : null;
  }

  synchronized long millisSinceRead() {
    return SenderPool.now() - lastRead;
  }

  synchronized @Nullable LinkPosition get(LinkPosition.Key key) {
    return LinkPosition.later(taken.get(key), stored.get(key));
  }

  synchronized Map<LinkPosition.Key, LinkPosition> find(Predicate<LinkPosition> wanted) {
    Map<LinkPosition.Key, LinkPosition> found = new HashMap<>(stored);
    taken.forEach((key, position) -> found.merge(key, position, LinkPosition::later));
    found.values().removeIf(wanted.negate());
    return found;
  }

  /** The record at the cursor has been handed to its table writers. */
  synchronized void advance(LinkPosition.Key key, LinkPosition position, PartitionCursor cursor) {
    taken.put(key, position);
    Mark mark = open.get(key);
    if (mark == null || !mark.partition.equals(cursor.partition())) {
      OffsetTracker.Hold hold = unwritten.hold(cursor.partition(), cursor.offset());
      mark = new Mark(key, cursor.partition(), hold, position);
      open.put(key, mark);
      marks.add(mark);
    }
    mark.position = position;
    mark.lastOffset = cursor.offset();
  }

  synchronized void writeAtOnce(LinkPosition.Key key, LinkPosition position) {
    taken.put(key, position);
    urgent.put(key, position);
    current = false;
    runNow();
  }

  /** Has the next round start now. */
  void runNow() {
    if (started) {
      thread.execute(this::round);
    }
  }

  synchronized boolean isSettled() {
    return urgent.isEmpty() && marks.stream().noneMatch(this::hasItsRows);
  }

  Map<TopicPartition, OffsetAndMetadata> written(Map<TopicPartition, OffsetAndMetadata> offsets) {
    return unwritten.confirmed(offsets);
  }

  /**
   * The offsets from which records must be taken again, because ClickHouse restarted between their
   * rows and their position, and may have come back without the rows.
   */
  synchronized Map<TopicPartition, Long> takeRepeats() {
    if (toRepeat.isEmpty()) {
      return Map.of();
    }
    Map<TopicPartition, Long> offsets = new HashMap<>();
    toRepeat.forEach(partition -> offsets.put(partition, unwritten.lowest(partition)));
    forget(offsets.keySet());
    offsets.keySet().forEach(partition -> unwritten.assign(List.of(partition)));
    return offsets;
  }

  synchronized void assign(Collection<TopicPartition> partitions) {
    unwritten.assign(partitions);
    assignments++;
    current = false;
    runNow();
  }

  synchronized void revoke(Collection<TopicPartition> partitions) {
    forget(partitions);
    unwritten.revoke(partitions);
  }

  private void forget(Collection<TopicPartition> partitions) {
    Set<String> topics = new HashSet<>();
    partitions.forEach(partition -> topics.add(partition.topic()));
    marks.removeIf(mark -> partitions.contains(mark.partition));
    open.values().removeIf(mark -> partitions.contains(mark.partition));
    taken.values().removeIf(position -> topics.contains(position.topic()));
    toRepeat.removeAll(partitions);
  }

  private boolean hasItsRows(Mark mark) {
    return mark.lastOffset < rows.lowest(mark.partition) && !toRepeat.contains(mark.partition);
  }

  private void round() {
    try {
      List<Mark> due = due();
      int seen;
      synchronized (this) {
        seen = assignments;
        boolean watching = needed || !stored.isEmpty();
        boolean idle = current && due.isEmpty();
        if (failure != null || (idle && (!watching || millisSinceRead() < IDLE_READ_MILLIS))) {
          return;
        }
      }
      try {
        boolean doubts = due.stream().anyMatch(mark -> mark.doubted);
        long serverStarted = doubts ? SenderPool.now() - table.uptimeMillis() : 0;
        Map<LinkPosition.Key, LinkPosition> changed = adopt(table.read(), due, serverStarted);
        if (!changed.isEmpty()) {
          table.write(changed);
        }
        finish(changed, due, seen);
      } catch (ServerUnavailableException e) {
        due().forEach(mark -> mark.doubted = true);
      }
    } catch (RuntimeException | Error e) {
      failure = e;
    }
    senders.signal();
  }

  private synchronized List<Mark> due() {
    open.clear();
    List<Mark> due = new ArrayList<>(marks.stream().filter(this::hasItsRows).toList());
    for (Mark mark : due) {
      mark.confirmedAt = mark.confirmed ? mark.confirmedAt : SenderPool.now();
      mark.confirmed = true;
    }
    return due;
  }

  /** Takes in what the table holds, and returns what must be written. */
  private synchronized Map<LinkPosition.Key, LinkPosition> adopt(
      Map<LinkPosition.Key, LinkPosition> found, List<Mark> due, long serverStarted) {
    lastRead = SenderPool.now();
    stored.forEach(
        (key, was) -> {
          LinkPosition now = found.get(key);
          LinkPosition ours = taken.get(key);
          if ((now == null || now.isBehind(was))
              && ours != null
              && !ours.isBehind(was)
              && ours.state() != State.ENDED) {
            taken.put(key, ours.broken());
            urgent.put(key, ours.broken());
          }
        });
    stored.clear();
    stored.putAll(found);
    Set<Mark> live = new HashSet<>(marks);
    due.retainAll(live);
    due.stream()
        .filter(mark -> mark.doubted && serverStarted > mark.confirmedAt)
        .forEach(mark -> toRepeat.add(mark.partition));
    due.removeIf(mark -> toRepeat.contains(mark.partition));
    Map<LinkPosition.Key, LinkPosition> changed = new HashMap<>(urgent);
    due.forEach(mark -> changed.merge(mark.key, mark.position, LinkPosition::later));
    return changed;
  }

  private synchronized void finish(
      Map<LinkPosition.Key, LinkPosition> written, List<Mark> done, int seen) {
    written.forEach((key, position) -> stored.merge(key, position, LinkPosition::later));
    urgent
        .entrySet()
        .removeIf(
            entry -> {
              LinkPosition row = written.get(entry.getKey());
              return row != null && !row.isBehind(entry.getValue());
            });
    marks.removeAll(new HashSet<>(done));
    done.forEach(mark -> mark.hold.release());
    current = urgent.isEmpty() && seen == assignments;
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
