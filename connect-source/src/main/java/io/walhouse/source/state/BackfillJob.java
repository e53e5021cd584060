package io.walhouse.source.state;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableName;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A backfill of one table.
 *
 * @param required whether the destination is wrong until this job ends. If it fails, the table is
 *     held.
 * @param parts the partitions to copy; empty for the whole table, which is then swept
 * @param nextParts partitions that joined the table after the job had begun. A job for them
 *     follows.
 * @param keys the only rows to copy, for a repair; forgotten when the job ends
 * @param batchSize rows in a chunk, or 0 to adapt
 * @param attempt raised when the job must start from the top again
 * @param created milliseconds since 1970, as is {@code updated}
 */
public record BackfillJob(
    int id,
    long table,
    TableName name,
    List<String> destinations,
    List<String> key,
    boolean required,
    List<Long> parts,
    List<Long> nextParts,
    List<List<String>> keys,
    int batchSize,
    int attempt,
    BackfillJob.Status status,
    BackfillJob.Progress progress,
    @Nullable String error,
    long created,
    long updated) {

  static final List<Long> NO_PART = List.of(0L);

  public BackfillJob {
    // Offsets of earlier releases lack these fields.
    nextParts = requireNonNullElse(nextParts, List.of());
    keys = requireNonNullElse(keys, List.of());
  }

  public enum Status {
    PENDING,
    RUNNING,
    PAUSED,
    COMPLETED,
    FAILED;

    public boolean isActive() {
      return compareTo(PAUSED) <= 0;
    }
  }

  /**
   * How far a job has come.
   *
   * @param marker rows below this position are swept at the end; 0 before it is written
   * @param cursor every row from this key upwards has been copied; empty at the top
   * @param bookmark replaces the cursor where the key is masked or left out: the ctid of a row
   * @param total an estimate until the job ends
   */
  public record Progress(
      long marker, List<String> cursor, @Nullable String bookmark, long processed, long total) {
    static final Progress NONE = new Progress(0, 0, 0);

    /** Progress without a cursor: the next chunk starts at the highest key. */
    public Progress(long marker, long processed, long total) {
      this(marker, List.of(), null, processed, total);
    }

    public boolean isAtTop() {
      return cursor.isEmpty() && bookmark == null;
    }
  }

  /** Whether it reads nothing and only reports a wait. See {@link BackfillJobs#await}. */
  public boolean onlyWaits() {
    return parts.equals(NO_PART);
  }

  /** Whether it reads the whole table, and so ends with a sweep of stale rows. */
  public boolean isWhole() {
    return parts.isEmpty() && keys.isEmpty();
  }

  /** The table is wrong without those partitions, so this job becomes required. */
  BackfillJob followedBy(List<Long> moreParts) {
    return new BackfillJob(
        id,
        table,
        name,
        destinations,
        key,
        true,
        parts,
        Stream.concat(nextParts.stream(), moreParts.stream()).toList(),
        keys,
        batchSize,
        attempt,
        status,
        progress,
        error,
        created,
        updated);
  }

  public BackfillJob with(Status newStatus, @Nullable String newError) {
    return with(newStatus, progress, newError);
  }

  public BackfillJob with(Status newStatus, Progress newProgress, @Nullable String newError) {
    return new BackfillJob(
        id,
        table,
        name,
        destinations,
        key,
        required,
        parts,
        newStatus.isActive() ? nextParts : List.of(),
        newStatus.isActive() ? keys : List.of(),
        batchSize,
        attempt,
        newStatus,
        newProgress,
        newError,
        created,
        System.currentTimeMillis());
  }
}
