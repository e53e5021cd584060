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
 * @param omittedSchemaChanges how many statements are too old to be among the notices
 * @param holds the destinations that this task holds
 */
public record SinkStatus(
    List<Written> destinations,
    long bufferedBytes,
    long retries,
    long badRecords,
    @Nullable Trouble trouble,
    List<Notice> notices,
    long omittedSchemaChanges,
    List<TableHold> holds) {

  /**
   * What ClickHouse has confirmed for one table.
   *
   * @param sources the tables that it is filled from
   * @param rows changes by the name of their operation
   * @param lastCommitMicros when the source committed the latest of them, or 0
   */
  public record Written(
      String database,
      String table,
      List<String> sources,
      Map<String, Long> rows,
      long bytes,
      long inserts,
      long lastCommitMicros) {}

  public record Trouble(String what, String cure, boolean retrying) {}

  /** A warning, or a schema change, whose text is its summary. */
  public record Notice(
      long timeMillis, String destination, String text, @Nullable DdlChange change) {
    public boolean schemaChange() {
      return change != null;
    }
  }
}
