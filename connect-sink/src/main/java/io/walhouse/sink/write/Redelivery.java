package io.walhouse.sink.write;

import io.walhouse.sink.catalog.ClickHouseTableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Records of one partition that the host sends again, because a destination refused rows that were
 * only left as bytes. The other destinations have had these records, and do not get them twice.
 */
final class Redelivery {
  private final Map<ClickHouseTableName, Long> from = new HashMap<>();
  private final List<OffsetTracker.Hold> offsets = new ArrayList<>();
  private long takenUpTo = -1;
  private long last = -1;

  /**
   * The offsets stay uncommitted until the redelivery is over. Returns where the host must start.
   */
  long add(
      ClickHouseTableName destination, List<OffsetTracker.Hold> abandoned, PartitionCursor cursor) {
    long first = abandoned.stream().mapToLong(OffsetTracker.Hold::offset).min().orElseThrow();
    from.merge(destination, first, Math::min);
    offsets.addAll(abandoned);
    takenUpTo = Math.max(takenUpTo, cursor.lastFinished());
    last = Math.max(last, Math.max(first, cursor.offset()));
    return Math.min(first, cursor.lastFinished() + 1);
  }

  /** ClickHouse may have lost rows, so every destination needs the records. */
  void extendToAll() {
    takenUpTo = -1;
  }

  boolean isFor(ClickHouseTableName destination, long offset) {
    return offset > takenUpTo || offset >= from.getOrDefault(destination, Long.MAX_VALUE);
  }

  /** Returns whether the redelivery is over with the record at this offset. */
  boolean endsWith(long offset) {
    if (offset >= last) {
      offsets.forEach(OffsetTracker.Hold::release);
    }
    return offset >= last;
  }
}
