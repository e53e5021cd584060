package io.walhouse.sink.write;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Which offsets may be committed. Work that is not confirmed holds the offset of its first record
 * in each partition, and everything below the lowest hold is done.
 */
final class OffsetTracker {
  private final Map<TopicPartition, Set<Hold>> holds = new HashMap<>();

  /** Keeps one offset from being committed. */
  final class Hold {
    private final Set<Hold> neighbours;
    private final TopicPartition partition;
    private final long offset;

    private Hold(Set<Hold> neighbours, TopicPartition partition, long offset) {
      this.partition = partition;
      this.neighbours = neighbours;
      this.offset = offset;
    }

    TopicPartition partition() {
      return partition;
    }

    long offset() {
      return offset;
    }

    /** False once the partition has gone to another task. */
    boolean isNeeded() {
      synchronized (OffsetTracker.this) {
        return neighbours.contains(this);
      }
    }

    void release() {
      synchronized (OffsetTracker.this) {
        neighbours.remove(this);
      }
    }
  }

  synchronized Hold hold(TopicPartition partition, long offset) {
    Set<Hold> neighbours = holds.computeIfAbsent(partition, any -> new HashSet<>());
    Hold hold = new Hold(neighbours, partition, offset);
    neighbours.add(hold);
    return hold;
  }

  /**
   * Of the offsets that follow the records taken so far, those that ClickHouse has caught up with.
   */
  synchronized Map<TopicPartition, OffsetAndMetadata> confirmed(
      Map<TopicPartition, OffsetAndMetadata> taken) {
    Map<TopicPartition, OffsetAndMetadata> confirmed = new HashMap<>(taken);
    confirmed.replaceAll(
        (partition, next) ->
            lowest(partition) < next.offset() ? new OffsetAndMetadata(lowest(partition)) : next);
    return confirmed;
  }

  /** The lowest offset that is held, or the highest that there can be. */
  synchronized long lowest(TopicPartition partition) {
    return holds.getOrDefault(partition, Set.of()).stream()
        .mapToLong(hold -> hold.offset)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** The work that waits is given up, so the offsets of these partitions stop where they are. */
  synchronized void revoke(Collection<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      long lowest = lowest(partition);
      Set<Hold> pending = holds.remove(partition);
      if (pending != null && !pending.isEmpty()) {
        var unused = hold(partition, lowest);
        pending.clear();
      }
    }
  }

  /** The records of these partitions start again from the committed offset. */
  synchronized void assign(Collection<TopicPartition> partitions) {
    partitions.stream().map(holds::remove).filter(Objects::nonNull).forEach(Set::clear);
  }
}
