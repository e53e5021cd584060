package io.walhouse.sink.write;

import io.walhouse.contract.Op;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.sink.table.DestinationTable;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** What ClickHouse has confirmed for one destination. */
final class WriteCounters {
  private final Counts changes = new Counts();
  private long bytes;
  private long inserts;
  private long lastCommitMicros;

  /** Changes by operation, without boxing. */
  static final class Counts {
    private final Map<Op, long[]> cells = new EnumMap<>(Op.class);

    void add(Op op, long count) {
      cells.computeIfAbsent(op, any -> new long[1])[0] += count;
    }
  }

  synchronized void add(Counts counts, long size, long commitMicros) {
    counts.cells.forEach((op, cell) -> changes.add(op, cell[0]));
    bytes += size;
    inserts++;
    lastCommitMicros = Math.max(lastCommitMicros, commitMicros);
  }

  synchronized SinkStatus.Written snapshot(DestinationTable destination) {
    Map<String, Long> rows = new LinkedHashMap<>();
    changes.cells.forEach((op, cell) -> rows.put(op.name(), cell[0]));
    return new SinkStatus.Written(
        destination.target().database(),
        destination.target().table(),
        destination.sourceTables(),
        Collections.unmodifiableMap(rows),
        bytes,
        inserts,
        lastCommitMicros);
  }
}
