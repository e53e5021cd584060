package io.walhouse.source.state;

import io.walhouse.contract.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** All backfills, oldest first. A table has at most one that is active. */
public record BackfillJobs(int lastId, List<BackfillJob> all) {
  static final BackfillJobs NONE = new BackfillJobs(0, List.of());
  private static final int ENDED_JOBS_KEPT = 1000;

  /** The offset stores the keys of a repair, and must stay small. */
  private static final int MAX_KEY_CHARACTERS = 64 << 10;

  private static final int MAX_KEY_CHARACTERS_OF_ALL_JOBS = 256 << 10;

  public Optional<BackfillJob> get(int id) {
    return all.stream().filter(job -> job.id() == id).findFirst();
  }

  public Optional<BackfillJob> active(long table) {
    return all.stream().filter(job -> job.table() == table && job.status().isActive()).findFirst();
  }

  /** Starts a backfill that a user asked for, unless one of the whole table is already active. */
  public BackfillJobs request(long table, TableFingerprint fingerprint, int batchSize) {
    return active(table).filter(BackfillJob::isWhole).isPresent()
        ? this
        : start(table, fingerprint, false, List.of(), List.of(), batchSize);
  }

  /**
   * Starts a backfill of the table, or of some partitions. For the table, an active job starts
   * over, because rows that it has read may be outdated. New partitions wait for a job that has
   * begun.
   */
  public BackfillJobs require(long table, TableFingerprint fingerprint, List<Long> parts) {
    return active(table)
        .filter(
            job ->
                !parts.isEmpty()
                    && !fingerprint.key().isEmpty()
                    && job.progress().marker() != 0
                    && !job.onlyWaits())
        .map(begun -> update(begun.id(), job -> job.followedBy(parts)))
        .orElseGet(() -> start(table, fingerprint, true, parts, List.of(), 0));
  }

  /**
   * Starts a backfill of some rows, given as the text of their keys, unless a job is active. Keys
   * that are masked or left out must not be stored, and there is room for only so many. Then the
   * whole table is read.
   */
  public BackfillJobs repair(long table, TableFingerprint fingerprint, List<List<String>> keys) {
    return active(table).isPresent()
        ? this
        : start(
            table,
            fingerprint,
            false,
            List.of(),
            fingerprint.hidesKey() || !hasRoomFor(keys) ? List.of() : keys,
            0);
  }

  /**
   * Starts a backfill of rows whose changes were passed over, together with those of an active
   * repair. Empty if the whole table must be read instead.
   */
  public Optional<BackfillJobs> requireRows(
      long table, TableFingerprint fingerprint, List<List<String>> keys) {
    Optional<List<List<String>>> earlier = active(table).map(BackfillJob::keys);
    List<List<String>> all =
        Stream.concat(earlier.orElse(List.of()).stream(), keys.stream()).distinct().toList();
    return keys.isEmpty()
            || fingerprint.hidesKey()
            || earlier.filter(List::isEmpty).isPresent()
            || characters(all) > MAX_KEY_CHARACTERS
            || !hasRoomFor(keys)
        ? Optional.empty()
        : Optional.of(start(table, fingerprint, true, List.of(), all, 0));
  }

  /**
   * Shows that a table is waiting to be published. The job of a {@code known} table reads nothing,
   * until the partitions that join it are added.
   */
  public BackfillJobs await(
      long table, TableName name, List<String> destinations, boolean known, String why) {
    BackfillJob old = active(table).orElse(null);
    if (old != null) {
      return update(old.id(), job -> job.with(job.status(), why));
    }
    long now = System.currentTimeMillis();
    return add(
        new BackfillJob(
            lastId + 1,
            table,
            name,
            destinations,
            List.of(),
            true,
            known ? BackfillJob.NO_PART : List.of(),
            List.of(),
            List.of(),
            0,
            1,
            BackfillJob.Status.PENDING,
            BackfillJob.Progress.NONE,
            why,
            now,
            now));
  }

  public BackfillJobs update(int id, UnaryOperator<BackfillJob> change) {
    return new BackfillJobs(
        lastId, all.stream().map(job -> job.id() == id ? change.apply(job) : job).toList());
  }

  public BackfillJobs pause(int id) {
    return update(
        id, job -> job.status().isActive() ? job.with(BackfillJob.Status.PAUSED, null) : job);
  }

  public BackfillJobs resume(int id) {
    return update(
        id,
        job ->
            job.status() == BackfillJob.Status.PAUSED
                ? job.with(BackfillJob.Status.RUNNING, null)
                : job);
  }

  /** Ends the active job of a table that is no longer replicated. */
  public BackfillJobs abandon(long table) {
    return active(table)
        .map(
            active ->
                update(
                    active.id(),
                    job ->
                        job.with(BackfillJob.Status.FAILED, "The table is no longer replicated.")))
        .orElse(this);
  }

  private boolean hasRoomFor(List<List<String>> keys) {
    return characters(keys) + all.stream().mapToLong(job -> characters(job.keys())).sum()
        <= MAX_KEY_CHARACTERS_OF_ALL_JOBS;
  }

  private static long characters(List<List<String>> keys) {
    return keys.stream().flatMap(List::stream).mapToLong(text -> text.length() + 1L).sum();
  }

  private BackfillJobs start(
      long table,
      TableFingerprint fingerprint,
      boolean required,
      List<Long> parts,
      List<List<String>> keys,
      int batchSize) {
    BackfillJob old = active(table).orElse(null);
    // An active job without parts reads the whole table or repairs keys in any partition.
    boolean whole =
        parts.isEmpty() || fingerprint.key().isEmpty() || (old != null && old.parts().isEmpty());
    long now = System.currentTimeMillis();
    BackfillJob job =
        new BackfillJob(
            old == null ? lastId + 1 : old.id(),
            table,
            fingerprint.name(),
            fingerprint.destinations(),
            fingerprint.keyNames(),
            // An unfinished backfill of a keyless table leaves duplicate rows.
            required || fingerprint.key().isEmpty() || (old != null && old.required()),
            whole
                ? List.of()
                : Stream.concat(parts.stream(), old == null ? Stream.empty() : old.parts().stream())
                    .toList(),
            old == null || (whole && keys.isEmpty()) ? List.of() : old.nextParts(),
            keys,
            old == null ? batchSize : old.batchSize(),
            old == null ? 1 : old.attempt() + 1,
            old != null && old.status() == BackfillJob.Status.PAUSED
                ? BackfillJob.Status.PAUSED
                : BackfillJob.Status.PENDING,
            BackfillJob.Progress.NONE,
            null,
            old == null ? now : old.created(),
            now);
    return old != null ? update(old.id(), unused -> job) : add(job);
  }

  private BackfillJobs add(BackfillJob job) {
    Stream<BackfillJob> kept =
        all.stream()
            .filter(other -> other.status().isActive() || other.id() > lastId - ENDED_JOBS_KEPT);
    return new BackfillJobs(job.id(), Stream.concat(kept, Stream.of(job)).toList());
  }
}
