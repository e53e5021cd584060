package io.walhouse.sink.table;

import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.TableSource;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Notices that someone else has emptied one of our tables. Parts are numbered in the order of their
 * inserts, and a merged part keeps the lowest number. The detector remembers the number of a part
 * that had rows. If no part up to that number has a row, they were all removed.
 */
final class TruncateDetector {
  private static final String NUMBER = "toInt64(splitByChar('_', _part)[2])";
  private static final long CHECK_INTERVAL_NANOS = Duration.ofMinutes(1).toNanos();

  private final ClickHouseClient server;
  private final Map<String, TableSource> sources = new ConcurrentHashMap<>();
  private long rows = -1;
  private long lastCheck = System.nanoTime() - CHECK_INTERVAL_NANOS;
  private final Map<String, Long> emptiedAt = new ConcurrentHashMap<>();

  TruncateDetector(ClickHouseClient server) {
    this.server = server;
  }

  /**
   * Tables with a TTL lose rows by themselves, and replicas may number their parts differently, so
   * neither is watched.
   */
  private static boolean watches(TableSource tableSource) {
    ClickHouseTable table = tableSource.table();
    return table.isOurs()
        && !table.has(ClickHouseTable.Trait.REPLICATED)
        && !table.has(ClickHouseTable.Trait.EXPIRES)
        && tableSource.state().history() == SourceState.History.COMPLETE;
  }

  /** Watches a source, with its state as it is stored now. */
  void follow(TableSource tableSource) {
    sources.compute(
        tableSource.source(), (source, old) -> watches(tableSource) ? tableSource : null);
  }

  void forget() {
    sources.clear();
    emptiedAt.clear();
  }

  /**
   * For the periodic table check: whether {@link #mark} or {@link #check} has work. A table that
   * keeps growing is checked only once a minute.
   */
  boolean isDue(long totalRows) {
    boolean checks =
        totalRows < rows
            || (totalRows != rows && System.nanoTime() - lastCheck >= CHECK_INTERVAL_NANOS);
    boolean filled = totalRows > 0 && totalRows != rows;
    rows = totalRows;
    lastCheck = checks ? System.nanoTime() : lastCheck;
    return !emptiedAt.isEmpty()
        || sources.values().stream()
            .anyMatch(
                tableSource ->
                    seenPart(tableSource) == 0 ? filled : checks && mayLackRows(tableSource));
  }

  /** A refused query counts as yes: the table may be changing. */
  private boolean mayLackRows(TableSource tableSource) {
    try {
      return !hasRows(tableSource);
    } catch (RequestRefusedException e) {
      return true;
    }
  }

  /** The state with the number of the last part that has a row of the source, if it had none. */
  SourceState mark(TableSource tableSource) {
    if (!watches(tableSource) || seenPart(tableSource) != 0) {
      return tableSource.state();
    }
    String number =
        server
            .query(
                "SELECT max(%s) FROM (SELECT DISTINCT _part FROM %s)"
                    .formatted(NUMBER, rowsOf(tableSource)))
            .get(0)
            .get(0);
    return tableSource
        .state()
        .with(tableSource.state().progress().withSeenPart(Long.parseLong(number)));
  }

  /** Whether the source's rows have been gone for the grace period, and no backfill has begun. */
  boolean check(TableSource tableSource, Duration grace) {
    if (!watches(tableSource) || seenPart(tableSource) == 0 || hasRows(tableSource)) {
      emptiedAt.remove(tableSource.source());
      return false;
    }
    long since = emptiedAt.computeIfAbsent(tableSource.source(), source -> System.nanoTime());
    return System.nanoTime() - since >= grace.toNanos();
  }

  private boolean hasRows(TableSource tableSource) {
    return server.exists(
        "SELECT 1 FROM %s AND %s <= %d"
            .formatted(rowsOf(tableSource), NUMBER, seenPart(tableSource)));
  }

  private static String rowsOf(TableSource tableSource) {
    return tableSource.table().name().quoted() + " WHERE 1" + tableSource.scope();
  }

  private static long seenPart(TableSource tableSource) {
    return tableSource.state().progress().seenPart();
  }
}
