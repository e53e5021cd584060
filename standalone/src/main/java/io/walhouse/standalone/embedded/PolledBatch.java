package io.walhouse.standalone.embedded;

import io.walhouse.contract.runtime.DrainableSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/**
 * The records of one poll, on their way through the engine as a single record's value. The engine
 * hands each record to a thread pool, which would cost more than all else that happens to a row.
 */
final class PolledBatch {
  final SourceTask task;

  /** The last record of one source partition, whose offset stands for all before it. */
  final @Nullable SourceRecord last;

  private List<SourceRecord> records;

  private PolledBatch(SourceTask task, List<SourceRecord> records, @Nullable SourceRecord last) {
    this.task = task;
    this.records = records;
    this.last = last;
  }

  /**
   * Wraps a poll in carrier records: one with the rows, and one with the offset of each source
   * partition. An empty poll gets a carrier too, so that the sink is still called.
   */
  static List<SourceRecord> carriers(SourceTask task, List<SourceRecord> records) {
    Map<Map<String, ?>, SourceRecord> lasts = new LinkedHashMap<>();
    for (int i = 0; i < records.size(); i++) {
      SourceRecord record = records.get(i);
      if (i + 1 == records.size()
          || record.sourcePartition() != records.get(i + 1).sourcePartition()) {
        lasts.put(record.sourcePartition(), record);
      }
    }
    List<SourceRecord> carriers = new ArrayList<>();
    carriers.add(new SourceRecord(null, null, "", null, new PolledBatch(task, records, null)));
    lasts.forEach(
        (partition, last) ->
            carriers.add(
                new SourceRecord(
                    partition,
                    last.sourceOffset(),
                    "",
                    null,
                    new PolledBatch(task, List.of(), kept(task, last)))));
    return carriers;
  }

  /**
   * A carrier may be held through an outage, so it drops the row. Only a source that is drained
   * needs the same record back.
   */
  private static SourceRecord kept(SourceTask task, SourceRecord record) {
    return task instanceof DrainableSource
        ? record
        : new SourceRecord(
            record.sourcePartition(), record.sourceOffset(), record.topic(), null, null);
  }

  /** Hands the records over, so that they do not live as long as their carrier. */
  List<SourceRecord> take() {
    List<SourceRecord> taken = records;
    records = List.of();
    return taken;
  }
}
