package io.walhouse.source.replication;

import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.TableSelection;
import io.walhouse.source.state.BackfillJobs;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.TableFingerprint;
import java.util.List;
import java.util.function.BiFunction;

/**
 * The one place where a {@link SourceCommand} takes effect, for a running source and for a stored
 * offset alike. It does no I/O, and no command makes it throw.
 */
public final class CommandApplier {
  private CommandApplier() {}

  /** A command that changes nothing leaves the revision as it is. */
  public static ReplicationState apply(SourceCommand command, ReplicationState state) {
    if (command instanceof SourceCommand.Resync resync) {
      return state.resync(resync.leastEpoch());
    }
    BackfillJobs jobs = editJobs(command, state);
    return jobs.equals(state.jobs()) ? state : state.with(jobs);
  }

  private static BackfillJobs editJobs(SourceCommand command, ReplicationState state) {
    if (command instanceof SourceCommand.StartBackfills start) {
      return forEach(
          start.tables(),
          state,
          (jobs, table) -> jobs.request(table, state.table(table), start.batchSize()));
    } else if (command instanceof SourceCommand.RequireBackfills require) {
      return forEach(
          require.tables(),
          state,
          (jobs, table) -> jobs.require(table, state.table(table), List.of()));
    } else if (command instanceof SourceCommand.RepairRows repair) {
      return forEach(
          new TableSelection.ByOid(List.of(repair.table())),
          state,
          (jobs, table) -> jobs.repair(table, state.table(table), repair.keys()));
    } else if (command instanceof SourceCommand.PauseJob pause) {
      return state.jobs().pause(pause.id());
    } else if (command instanceof SourceCommand.ResumeJob resume) {
      return state.jobs().resume(resume.id());
    } else if (command instanceof SourceCommand.PauseBackfills pause) {
      return forEachActiveJob(pause.tables(), state, BackfillJobs::pause);
    }
    return forEachActiveJob(
        ((SourceCommand.ResumeBackfills) command).tables(), state, BackfillJobs::resume);
  }

  private static BackfillJobs forEachActiveJob(
      TableSelection tables,
      ReplicationState state,
      BiFunction<BackfillJobs, Integer, BackfillJobs> edit) {
    return forEach(
        tables,
        state,
        (jobs, table) -> jobs.active(table).map(job -> edit.apply(jobs, job.id())).orElse(jobs));
  }

  private static BackfillJobs forEach(
      TableSelection tables,
      ReplicationState state,
      BiFunction<BackfillJobs, Long, BackfillJobs> edit) {
    BackfillJobs jobs = state.jobs();
    for (long table : select(tables, state)) {
      jobs = edit.apply(jobs, table);
    }
    return jobs;
  }

  private static List<Long> select(TableSelection tables, ReplicationState state) {
    if (tables instanceof TableSelection.ByOid given) {
      return given.oids().stream().distinct().filter(state.tables()::containsKey).toList();
    }
    return state.tables().keySet().stream()
        .filter(oid -> matches(tables, state.table(oid)))
        .sorted()
        .toList();
  }

  private static boolean matches(TableSelection tables, TableFingerprint table) {
    if (tables instanceof TableSelection.ByName named) {
      return named.name().equals(table.name()) || named.name().equals(table.firstName());
    } else if (tables instanceof TableSelection.ByPattern matching) {
      return matching.patterns().stream()
          .anyMatch(pattern -> pattern.matcher(table.name().toString()).matches());
    }
    return tables instanceof TableSelection.All;
  }
}
