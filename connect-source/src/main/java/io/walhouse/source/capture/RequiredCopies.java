package io.walhouse.source.capture;

import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.Jobs;
import io.walhouse.source.state.State;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks for the copies without which a destination would be wrong, and says when they may run. */
final class RequiredCopies {
  private static final Logger LOG = LoggerFactory.getLogger(RequiredCopies.class);

  private final Rules rules;
  private final Ledger ledger;
  private final boolean staleSenders;
  private Set<Long> unpublished = Set.of();

  /** {@code staleSenders} is set where a WAL sender can miss that a table was published. */
  RequiredCopies(Rules rules, Ledger ledger, boolean staleSenders) {
    this.rules = rules;
    this.ledger = ledger;
    this.staleSenders = staleSenders;
  }

  /** A copy is of use only once the stream carries every later change. */
  boolean mayRun(Job job) {
    return ledger.mayBegin(job)
        && !unpublished.contains(job.table())
        && !ledger.state().joining().contains(job.table());
  }

  /** A copy that begins after {@code lsn}, because the stream cannot deliver a change there. */
  void after(Capture capture, long lsn, String reason) {
    boolean covered =
        jobs()
            .active(capture.table().oid())
            .filter(job -> job.isWhole() && job.required())
            .filter(job -> job.progress().marker() == 0 || job.progress().marker() > lsn)
            .isPresent();
    if (!covered && !capture.isDropped()) {
      require(capture, List.of(), reason);
    }
  }

  /** Whatever it takes to follow a table to this shape. */
  void follow(Capture capture, State before, boolean copyNew) {
    long oid = capture.table().oid();
    Fingerprint old = before.tables().get(oid);
    Alteration alteration =
        old == null ? null : Alteration.between(old, capture, before.tables().keySet(), rules);
    if (staleSenders && Alteration.joins(old, capture.print())) {
      State state = ledger.state();
      ledger.set(
          state.withJoining(
              Stream.concat(state.joining().stream(), Stream.of(oid)).distinct().toList()));
    }
    if (before.history().resync()) {
      require(capture, List.of(), "a resync was asked for");
    } else if (alteration == null) {
      // Skipping a table's rows is no reason to miss changes while it waits to be published.
      boolean late = jobs().active(oid).isPresent() || (staleSenders && !before.tables().isEmpty());
      if (copyNew || late) {
        require(capture, List.of(), "it is new to the pipeline");
      }
    } else if (alteration.reason() != null) {
      require(capture, List.of(), alteration.reason());
    } else if (!alteration.newParts().isEmpty()) {
      require(capture, alteration.newParts(), "it has new partitions, which alone are read");
    }
  }

  /** Gives each table that waits to be published a job that says so, and ends those of no use. */
  void await(Map<Long, Catalog.Unpublished> tables) {
    Set<Long> known = ledger.state().tables().keySet();
    for (Job job : jobs().all()) {
      if (!job.status().isActive() || tables.containsKey(job.table())) {
        continue;
      }
      if (!known.contains(job.table())) {
        set(jobs().abandon(job.table()));
      } else if (job.onlyWaits()) {
        ledger.update(job.id(), done -> done.with(Job.Status.COMPLETED, null));
      }
    }
    tables.forEach(
        (oid, table) -> {
          if (!unpublished.contains(oid)) {
            LOG.warn("The copy of {} waits: {}", table.name(), table.reason());
          }
          List<String> destinations = rules.destinations(table.name());
          set(jobs().await(oid, table.name(), destinations, known.contains(oid), table.reason()));
        });
    unpublished = Set.copyOf(tables.keySet());
  }

  void abandon(long table) {
    set(jobs().abandon(table));
  }

  private void require(Capture capture, List<Long> parts, String reason) {
    LOG.info("Table {} needs a copy: {}", capture.table().name(), reason);
    set(jobs().require(capture.table().oid(), capture.print(), parts));
  }

  private Jobs jobs() {
    return ledger.state().jobs();
  }

  private void set(Jobs jobs) {
    ledger.set(ledger.state().with(jobs));
  }
}
