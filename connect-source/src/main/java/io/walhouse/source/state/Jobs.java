package io.walhouse.source.state;

import io.walhouse.contract.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** All backfills, oldest first. A table has at most one that is active. */
public record Jobs(int lastId, List<Job> all) {
  static final Jobs NONE = new Jobs(0, List.of());
  private static final int ENDED_JOBS_KEPT = 1000;

  public Optional<Job> get(int id) {
    return all.stream().filter(job -> job.id() == id).findFirst();
  }

  public Optional<Job> active(long table) {
    return all.stream().filter(job -> job.table() == table && job.status().isActive()).findFirst();
  }

  /** A copy that somebody asked for. One that is under way will do. */
  public Jobs request(long table, Fingerprint print, int batchSize) {
    return active(table).filter(Job::isWhole).isPresent()
        ? this
        : start(table, print, false, List.of(), List.of(), batchSize);
  }

  /** A copy of the table, or of some partitions, that reads its rows no earlier than now. */
  public Jobs require(long table, Fingerprint print, List<Long> parts) {
    return start(table, print, true, parts, List.of(), 0);
  }

  /**
   * A copy of some rows, by the text of their keys. Nothing is started beside another job. Keys
   * that are masked or left out must not be stored, so their whole table is copied.
   */
  public Jobs repair(long table, Fingerprint print, List<List<String>> keys) {
    return active(table).isPresent()
        ? this
        : start(table, print, false, List.of(), print.hidesKey() ? List.of() : keys, 0);
  }

  /**
   * Shows that a table is waiting to be published. The job of a {@code known} table reads nothing,
   * until the partitions that join it are added.
   */
  public Jobs await(
      long table, TableName name, List<String> destinations, boolean known, String why) {
    Job old = active(table).orElse(null);
    if (old != null) {
      return update(old.id(), job -> job.with(job.status(), why));
    }
    long now = System.currentTimeMillis();
    return add(
        new Job(
            lastId + 1,
            table,
            name,
            destinations,
            List.of(),
            true,
            known ? Job.NO_PART : List.of(),
            List.of(),
            0,
            1,
            Job.Status.PENDING,
            Job.Progress.NONE,
            why,
            now,
            now));
  }

  public Jobs update(int id, UnaryOperator<Job> change) {
    return new Jobs(
        lastId, all.stream().map(job -> job.id() == id ? change.apply(job) : job).toList());
  }

  public Jobs pause(int id) {
    return update(id, job -> job.status().isActive() ? job.with(Job.Status.PAUSED, null) : job);
  }

  public Jobs resume(int id) {
    return update(
        id, job -> job.status() == Job.Status.PAUSED ? job.with(Job.Status.RUNNING, null) : job);
  }

  /** Ends the active job of a table that is no longer replicated. */
  public Jobs abandon(long table) {
    return active(table)
        .map(
            active ->
                update(
                    active.id(),
                    job -> job.with(Job.Status.FAILED, "The table is no longer replicated.")))
        .orElse(this);
  }

  private Jobs start(
      long table,
      Fingerprint print,
      boolean required,
      List<Long> parts,
      List<List<String>> keys,
      int batchSize) {
    Job old = active(table).orElse(null);
    boolean whole = parts.isEmpty() || print.key().isEmpty() || (old != null && old.isWhole());
    long now = System.currentTimeMillis();
    Job job =
        new Job(
            old == null ? lastId + 1 : old.id(),
            table,
            print.name(),
            print.destinations(),
            print.keyNames(),
            // Half a copy of a keyless table doubles its rows.
            required || print.key().isEmpty() || (old != null && old.required()),
            whole
                ? List.of()
                : Stream.concat(parts.stream(), old == null ? Stream.empty() : old.parts().stream())
                    .toList(),
            keys,
            old == null ? batchSize : old.batchSize(),
            old == null ? 1 : old.attempt() + 1,
            old != null && old.status() == Job.Status.PAUSED
                ? Job.Status.PAUSED
                : Job.Status.PENDING,
            Job.Progress.NONE,
            null,
            old == null ? now : old.created(),
            now);
    return old != null ? update(old.id(), unused -> job) : add(job);
  }

  private Jobs add(Job job) {
    Stream<Job> kept =
        all.stream()
            .filter(other -> other.status().isActive() || other.id() > lastId - ENDED_JOBS_KEPT);
    return new Jobs(job.id(), Stream.concat(kept, Stream.of(job)).toList());
  }
}
