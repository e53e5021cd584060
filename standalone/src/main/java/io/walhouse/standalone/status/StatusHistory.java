package io.walhouse.standalone.status;

import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The last half hour of throughput and lag, for the charts. */
final class StatusHistory {
  static final Duration STEP = Duration.ofSeconds(2);

  private static final long KEPT = Duration.ofMinutes(30).dividedBy(STEP);

  private final Deque<Point> points = new ArrayDeque<>();
  private long lastNanos = System.nanoTime();
  private long lastRows;

  @JsonNaming(SnakeCaseStrategy.class)
  record Point(long time, long rowsPerSecond, @Nullable Double lagSeconds) {}

  /** {@code rows} counts from the start. */
  synchronized void add(long rows, @Nullable Double lagSeconds) {
    long now = System.nanoTime();
    long rate = rate(rows - lastRows, now - lastNanos);
    lastNanos = now;
    lastRows = rows;
    points.add(new Point(System.currentTimeMillis(), rate, lagSeconds));
    if (points.size() > KEPT) {
      points.remove();
    }
  }

  /** Rounds up, so that a trickle does not show as nothing. */
  static long rate(long rows, long nanos) {
    return (long) Math.ceil(Math.max(0, rows) * 1e9 / nanos);
  }

  synchronized long rowsPerSecond() {
    return points.isEmpty() ? 0 : points.getLast().rowsPerSecond();
  }

  synchronized List<Point> points() {
    return List.copyOf(points);
  }
}
