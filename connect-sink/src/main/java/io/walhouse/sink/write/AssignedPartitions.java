package io.walhouse.sink.write;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/** The task's {@link PartitionCursor}s, and what it tells the host about its partitions. */
final class AssignedPartitions {
  private static final long PAUSE_MILLIS = 500;

  private final SinkTaskContext context;
  private final OffsetTracker offsetTracker;
  private final Map<TopicPartition, PartitionCursor> cursors = new HashMap<>();

  /**
   * The offsets from which the host must read again. It is told once the current {@code put} is
   * done.
   */
  private final Map<TopicPartition, Long> rewinds = new HashMap<>();

  private final Map<TopicPartition, Long> pausedUntil = new HashMap<>();

  /**
   * Records of an unfinished {@code put} whose partition has been revoked. A worker offers them
   * again if a transform has changed their topic, and then reads from the committed offset as well.
   */
  private final Set<SinkRecord> withdrawn = Collections.newSetFromMap(new IdentityHashMap<>());

  private Collection<SinkRecord> inHand = List.of();
  private @Nullable PartitionCursor last;

  AssignedPartitions(SinkTaskContext context, OffsetTracker offsetTracker) {
    this.context = context;
    this.offsetTracker = offsetTracker;
  }

  /**
   * Starts a {@code put}. Returns whether the last one was unfinished, so that these may be the
   * same records.
   */
  boolean offer(Collection<SinkRecord> records) {
    boolean again = !inHand.isEmpty();
    inHand = records;
    return again;
  }

  /** Null for a record that must be passed over, since it will come again. */
  @Nullable PartitionCursor cursor(SinkRecord record) {
    if (!withdrawn.isEmpty() && withdrawn.contains(record)) {
      return null;
    }
    if (last == null || !last.isOf(record)) {
      last = cursor(partition(record));
    }
    return !rewinds.isEmpty() && rewinds.containsKey(last.partition()) ? null : last;
  }

  PartitionCursor cursor(TopicPartition partition) {
    return cursors.computeIfAbsent(partition, any -> new PartitionCursor(partition, offsetTracker));
  }

  private static TopicPartition partition(SinkRecord record) {
    return new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
  }

  /** Asks for the records from an offset on again, after a pause. */
  void rewind(TopicPartition partition, long offset) {
    rewinds.merge(partition, offset, Math::min);
    cursor(partition).rewind(offset);
  }

  boolean areWaiting() {
    return !rewinds.isEmpty() || !pausedUntil.isEmpty();
  }

  /** Ends a {@code put} whose records have all been dealt with. */
  void release() {
    inHand = List.of();
    withdrawn.clear();
    pausedUntil.keySet().retainAll(pausedUntil.isEmpty() ? Set.of() : context.assignment());
    for (TopicPartition partition : List.copyOf(pausedUntil.keySet())) {
      if (SenderPool.now() >= pausedUntil.getOrDefault(partition, 0L)) {
        pausedUntil.remove(partition);
        context.resume(partition);
      }
    }
    rewinds.forEach(
        (partition, offset) -> {
          context.offset(partition, offset);
          context.pause(partition);
          pausedUntil.put(partition, SenderPool.now() + PAUSE_MILLIS);
        });
    rewinds.clear();
  }

  /** Of the offsets that the host has reached, those whose records were really taken. */
  Map<TopicPartition, OffsetAndMetadata> taken(Map<TopicPartition, OffsetAndMetadata> reached) {
    Map<TopicPartition, OffsetAndMetadata> taken = new HashMap<>(reached);
    taken.replaceAll(
        (partition, next) -> {
          long limit = cursor(partition).hostIsAt(next.offset());
          return limit < next.offset() ? new OffsetAndMetadata(limit) : next;
        });
    return taken;
  }

  boolean hasSeveral(String topic) {
    return Stream.concat(cursors.keySet().stream(), context.assignment().stream())
        .anyMatch(other -> other.topic().equals(topic) && other.partition() > 0);
  }

  void revoke(Collection<TopicPartition> partitions) {
    inHand.stream()
        .filter(record -> partitions.contains(partition(record)))
        .forEach(withdrawn::add);
    partitions.forEach(cursors::remove);
    partitions.forEach(rewinds::remove);
    last = null;
  }
}
