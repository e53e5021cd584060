package io.walhouse.standalone.embedded;

import static java.util.stream.Collectors.toMap;

import io.walhouse.sink.host.SinkStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries the counters and notices of a sink task over to the task that replaces it. */
final class SinkTotals {
  private static final int NOTICES_CARRIED = 1000;

  private SinkTotals() {}

  /** Lists only the destinations that are still in use. */
  static SinkStatus add(SinkStatus earlier, SinkStatus now) {
    Map<List<String>, SinkStatus.Written> before =
        earlier.destinations().stream().collect(toMap(SinkTotals::key, written -> written));
    int dropped = Math.max(0, earlier.notices().size() - NOTICES_CARRIED);
    return new SinkStatus(
        now.destinations().stream().map(written -> add(before.get(key(written)), written)).toList(),
        now.bufferedBytes(),
        earlier.retries() + now.retries(),
        earlier.badRecords() + now.badRecords(),
        now.trouble(),
        Stream.concat(earlier.notices().stream().skip(dropped), now.notices().stream()).toList(),
        earlier.omittedSchemaChanges()
            + now.omittedSchemaChanges()
            + earlier.notices().stream()
                .limit(dropped)
                .filter(SinkStatus.Notice::schemaChange)
                .count(),
        now.holds());
  }

  private static SinkStatus.Written add(
      SinkStatus.@Nullable Written earlier, SinkStatus.Written now) {
    if (earlier == null) {
      return now;
    }
    Map<String, Long> rows = new HashMap<>(earlier.rows());
    now.rows().forEach((op, count) -> rows.merge(op, count, Long::sum));
    return new SinkStatus.Written(
        now.database(),
        now.table(),
        now.sources(),
        rows,
        earlier.bytes() + now.bytes(),
        earlier.inserts() + now.inserts(),
        Math.max(earlier.lastCommitMicros(), now.lastCommitMicros()));
  }

  private static List<String> key(SinkStatus.Written written) {
    return List.of(written.database(), written.table());
  }
}
