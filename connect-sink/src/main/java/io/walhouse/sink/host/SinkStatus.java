package io.walhouse.sink.host;

import io.walhouse.contract.TableHold;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A task's counters since its start.
 *
 * @param trouble what stopped the task, or else what it is retrying
 * @param notices the latest schema changes and warnings, oldest first
 * @param holds the destinations that this task holds
 */
public record SinkStatus(
    List<Written> destinations,
    long bufferedBytes,
    long retries,
    long badRecords,
    @Nullable Trouble trouble,
    List<Notice> notices,
    List<TableHold> holds) {

  /**
   * What ClickHouse has confirmed for one table.
   *
   * @param rows changes by the name of their operation
   * @param lastCommitMicros when the source committed the latest of them, or 0
   */
  public record Written(
      String database,
      String table,
      Map<String, Long> rows,
      long bytes,
      long inserts,
      long lastCommitMicros) {}

  public record Trouble(String what, String cure, boolean retrying) {}

  /** The text of a schema change is its SQL. */
  public record Notice(long timeMillis, String destination, String text, boolean schemaChange) {}
}
