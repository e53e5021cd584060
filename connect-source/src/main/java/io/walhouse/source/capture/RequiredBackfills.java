package io.walhouse.source.capture;

import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.BackfillJobs;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.TableFingerprint;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts the backfills without which a destination would be wrong, and says when they may run. */
final class RequiredBackfills {
  private static final Logger LOG = LoggerFactory.getLogger(RequiredBackfills.class);

  private final CaptureRules rules;
  private final StreamState streamState;
  private final boolean staleSenders;
  private final Predicate<List<Long>> unwritten;
  private Set<Long> unpublished = Set.of();

  /**
   * {@code staleSenders} is set where a WAL sender can miss that a table was published. {@code
   * unwritten} tells whether partitions have never had a row.
   */
  RequiredBackfills(
      CaptureRules rules,
      StreamState streamState,
      boolean staleSenders,
      Predicate<List<Long>> unwritten) {
    this.unwritten = unwritten;
    this.rules = rules;
    this.streamState = streamState;
    this.staleSenders = staleSenders;
  }

  /** A backfill is correct only once the stream carries every later change. */
  boolean mayRun(BackfillJob job) {
    return streamState.mayBegin(job)
        && !unpublished.contains(job.table())
        && !streamState.state().joining().contains(job.table());
  }

  /** Ensures a backfill that begins after {@code lsn}, where the stream cannot deliver a change. */
  void requireAfter(CapturedTable captured, long lsn, String reason) {
    if (!captured.isDropped()) {
      requireAfter(captured.table().oid(), captured.fingerprint(), lsn, reason);
    }
  }

  void requireAfter(long table, TableFingerprint fingerprint, long lsn, String reason) {
    boolean covered =
        jobs()
            .active(table)
            .filter(job -> job.isWhole() && job.required())
            .filter(job -> job.progress().marker() == 0 || job.progress().marker() > lsn)
            .isPresent();
    if (!covered) {
      require(table, fingerprint, List.of(), reason);
    }
  }

  /** Ensures a backfill of these rows, or else of their table. */
  void require(UnreadRows rows) {
    CapturedTable captured = rows.captured();
    if (!captured.isDropped()) {
      jobs()
          .requireRows(captured.table().oid(), captured.fingerprint(), rows.keys())
          .ifPresentOrElse(
              this::set,
              () ->
                  requireAfter(
                      captured,
                      streamState.position(),
                      "some of its rows could not be read again"));
    }
  }

  /** Starts the backfill, if any, that a new or changed table needs. */
  void follow(CapturedTable captured, ReplicationState before, boolean backfillNew) {
    long oid = captured.table().oid();
    TableFingerprint old = before.tables().get(oid);
    SchemaDiff diff =
        old == null ? null : SchemaDiff.between(old, captured, before.tables().keySet(), rules);
    if (staleSenders && SchemaDiff.publishesMore(old, captured.fingerprint())) {
      ReplicationState state = streamState.state();
      streamState.set(
          state.withJoining(
              Stream.concat(state.joining().stream(), Stream.of(oid)).distinct().toList()));
    }
    if (before.history().resync()) {
      require(captured, List.of(), "a resync was asked for");
    } else if (diff == null) {
      // Even if existing rows are skipped, changes from before it was published must not be lost.
      boolean late =
          jobs().active(oid).isPresent()
              || (!before.tables().isEmpty()
                  && (staleSenders || rules.problemWithoutBackfill(captured.shape()).isPresent()));
      if (backfillNew || late) {
        require(captured, List.of(), "it is new to the pipeline");
      }
    } else if (diff.reason() != null) {
      require(captured, List.of(), diff.reason());
    } else if (!diff.newParts().isEmpty() && (staleSenders || !unwritten.test(diff.newParts()))) {
      require(captured, diff.newParts(), "it has new partitions, which alone are read");
    }
  }

  /**
   * Gives each table that waits to be published a job that reports why. Ends the jobs of tables
   * that are gone, and those that only reported a wait that is over.
   */
  void await(Map<Long, CatalogWatcher.Unpublished> tables) {
    Set<Long> known = streamState.state().tables().keySet();
    for (BackfillJob job : jobs().all()) {
      if (!job.status().isActive() || tables.containsKey(job.table())) {
        continue;
      }
      if (!known.contains(job.table())) {
        set(jobs().abandon(job.table()));
      } else if (job.onlyWaits()) {
        streamState.update(job.id(), done -> done.with(BackfillJob.Status.COMPLETED, null));
      }
    }
    tables.forEach(
        (oid, table) -> {
          if (!unpublished.contains(oid)) {
            LOG.warn("The backfill of {} waits: {}", table.name(), table.reason());
          }
          List<String> destinations = rules.destinations(table.name());
          set(jobs().await(oid, table.name(), destinations, known.contains(oid), table.reason()));
        });
    unpublished = Set.copyOf(tables.keySet());
  }

  void abandon(long table) {
    set(jobs().abandon(table));
  }

  private void require(CapturedTable captured, List<Long> parts, String reason) {
    require(captured.table().oid(), captured.fingerprint(), parts, reason);
  }

  private void require(long table, TableFingerprint fingerprint, List<Long> parts, String reason) {
    LOG.info("Table {} needs a backfill: {}", fingerprint.name(), reason);
    set(jobs().require(table, fingerprint, parts));
  }

  private BackfillJobs jobs() {
    return streamState.state().jobs();
  }

  private void set(BackfillJobs jobs) {
    streamState.set(streamState.state().with(jobs));
  }
}
