package io.walhouse.source.replication;

import io.walhouse.source.api.ReplicationLag;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Measures lag in time, by remembering when the server's WAL was seen at each position. Commit
 * times would not do, since they stop both when the database is idle and when the source is stuck.
 * All times are {@link System#nanoTime} values.
 */
final class LagClock {
  /** After so long without an observation, anything may have been written since the last one. */
  private static final long MAX_SILENCE_NANOS = Duration.ofSeconds(5).toNanos();

  /**
   * Marks closer than this fraction of the lag are merged, so a year's outage needs only thousands
   * of them.
   */
  private static final int RESOLUTION = 256;

  private final Deque<Mark> marks = new ArrayDeque<>();
  private @Nullable Mark first;
  private long lastObserved;

  private record Mark(long time, long lsn) {}

  /** The server's WAL ends at {@code lsn}, and all before {@code confirmed} is delivered. */
  synchronized void observe(long now, long lsn, long confirmed) {
    long time = first != null && now - lastObserved > MAX_SILENCE_NANOS ? lastObserved : now;
    lastObserved = now;
    if (first == null) {
      first = new Mark(now, lsn);
    }
    // A server that was restored or promoted may have less WAL than was seen before.
    marks.removeIf(mark -> mark.lsn() <= confirmed || mark.lsn() > lsn);
    if (lsn <= confirmed || (!marks.isEmpty() && marks.getLast().lsn() == lsn)) {
      return;
    }
    if (!marks.isEmpty()
        && time - marks.getLast().time() < (time - marks.getFirst().time()) / RESOLUTION) {
      time = marks.removeLast().time();
    }
    marks.add(new Mark(time, lsn));
  }

  /** Null before the first observation. */
  synchronized @Nullable ReplicationLag lag(long now, long delivered) {
    if (first == null) {
      return null;
    }
    for (Mark mark : marks) {
      if (mark.lsn() > delivered) {
        return new ReplicationLag(Duration.ofNanos(now - mark.time()), mark.equals(first));
      }
    }
    return new ReplicationLag(
        Duration.ofNanos(now - lastObserved > MAX_SILENCE_NANOS ? now - lastObserved : 0), false);
  }

  synchronized int size() {
    return marks.size();
  }
}
