package io.walhouse.source.api;

import java.util.List;

/**
 * A change that an operator, a signal or the sink asks of a source. It has the same effect on a
 * running source and on a stored offset. Tables and jobs that do not exist are skipped.
 */
public sealed interface SourceCommand {

  /**
   * Backfills tables. A backfill of the whole table that is already under way just continues.
   *
   * @param batchSize rows in a chunk, or 0 to adapt
   */
  record StartBackfills(TableSelection tables, int batchSize) implements SourceCommand {}

  /**
   * Backfills tables whose destinations have missed changes. A backfill that is under way starts
   * over, and one that fails holds its table.
   */
  record RequireBackfills(TableSelection tables) implements SourceCommand {}

  /**
   * Backfills some rows, unless the table has an active job.
   *
   * @param table its OID
   * @param keys each as the text of its values
   */
  record RepairRows(long table, List<List<String>> keys) implements SourceCommand {}

  /** Pauses a job, unless it has ended. */
  record PauseJob(int id) implements SourceCommand {}

  /** Resumes a job, if it is paused. */
  record ResumeJob(int id) implements SourceCommand {}

  /** Pauses the active jobs of some tables. */
  record PauseBackfills(TableSelection tables) implements SourceCommand {}

  /** Resumes the paused jobs of some tables. */
  record ResumeBackfills(TableSelection tables) implements SourceCommand {}

  /**
   * Accepts a gap in the WAL. The next start backfills every table in a new epoch, whose versions
   * are higher than all that ClickHouse holds.
   *
   * @param leastEpoch the new epoch is at least this
   */
  record Resync(int leastEpoch) implements SourceCommand {}
}
