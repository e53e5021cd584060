package io.walhouse.standalone.embedded;

import io.debezium.engine.RecordChangeEvent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;

/** The offsets whose rows the sink has taken, but ClickHouse has not yet. */
final class PendingOffsets {
  /**
   * Light traffic brings one batch for each row. In an outage they would fill the heap long before
   * the sink's buffer is full, so further batches are merged into the last.
   */
  private static final int MAX_BATCHES = 1000;

  private final Deque<Sent> batches = new ArrayDeque<>();

  private long confirmedBefore;

  private record Sent(
      long next, Map<Map<String, ?>, RecordChangeEvent<SourceRecord>> byPartition) {}

  /** {@code next} is the sequence number after that of the batch's last record. */
  void add(long next, List<RecordChangeEvent<SourceRecord>> carriers) {
    Sent sent =
        new Sent(
            next,
            batches.size() < MAX_BATCHES
                ? new LinkedHashMap<>()
                : batches.removeLast().byPartition());
    carriers.forEach(
        carrier -> sent.byPartition().put(carrier.record().sourcePartition(), carrier));
    batches.add(sent);
  }

  /** Removes and returns those whose records all have lower sequence numbers. */
  List<RecordChangeEvent<SourceRecord>> takeBefore(long confirmed) {
    List<RecordChangeEvent<SourceRecord>> done = new ArrayList<>();
    while (!batches.isEmpty() && batches.element().next() <= confirmed) {
      confirmedBefore = batches.element().next();
      done.addAll(batches.remove().byPartition().values());
    }
    return done;
  }

  /** The number of the first record that {@link #takeBefore} has not passed. */
  long firstPending() {
    return confirmedBefore;
  }
}
