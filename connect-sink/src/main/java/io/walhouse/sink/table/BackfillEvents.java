package io.walhouse.sink.table;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.history.StagingMerge;
import io.walhouse.sink.history.StagingTable;
import io.walhouse.sink.layout.SourceFixRequiredException;
import io.walhouse.sink.migrate.MigrationPlanner;
import io.walhouse.sink.state.AppliedPosition;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.view.ViewFreezer;
import java.util.function.Consumer;

/** What the start and the end of a backfill, and a truncate, do to one source's rows and state. */
final class BackfillEvents {
  private final ClickHouseClient server;
  private final SourcesTable sourcesTable;
  private final ViewFreezer view;
  private final TruncateDetector truncates;
  private final Consumer<String> warnings;

  BackfillEvents(
      ClickHouseClient server,
      SourcesTable sourcesTable,
      ViewFreezer view,
      TruncateDetector truncates,
      Consumer<String> warnings) {
    this.truncates = truncates;
    this.server = server;
    this.sourcesTable = sourcesTable;
    this.view = view;
    this.warnings = warnings;
  }

  /**
   * Throws if the table holds versions above the history that begins here, so that new rows would
   * lose against old ones.
   */
  void checkBegin(MigrationPlanner planner, Change begin) {
    SourceState state = planner.knownState().orElse(null);
    if (state != null && state.hasTaken(begin)) {
      return;
    }
    ActionableException skipped = begin.beginsCopy() ? null : begin.shape().problemWithoutCopy();
    if (skipped != null) {
      throw new SourceFixRequiredException(skipped.what(), skipped.fix());
    }
    int epoch =
        planner
            .tableSource()
            .map(tableSource -> new StaleRowSweep(server, tableSource).epochAbove(begin.version()))
            .orElse(0);
    AppliedPosition progress = state == null ? AppliedPosition.NONE : state.progress();
    if (progress.isPast(begin.shape()) || begin.version().isBefore(progress.floor())) {
      epoch =
          Math.max(
              epoch,
              Math.max(
                  progress.floor().epoch(),
                  progress.revision() == null ? 0 : progress.revision().epoch()));
    }
    if (epoch > 0) {
      throw new SourceFixRequiredException(
          "%s holds rows that are newer than the position that %s now comes from: the server was restored or replaced, or the source's offset was lost."
              .formatted(planner.target(), begin.shape().origin().table()),
          epoch + 1);
    }
  }

  /**
   * Stores a BEGIN. In a table without a key the rows of two backfills would add up, so its view is
   * frozen until the sweep.
   */
  void begin(TableSource tableSource, Change begin) {
    boolean replay = tableSource.state().hasTaken(begin);
    SourceState state = tableSource.state().begun(begin);
    if (!replay && tableSource.needsStaging()) {
      new StagingTable(server, tableSource).drop();
    } else if (!replay
        && tableSource.metadata().mode() == TableMode.DELTAS
        && begin.shape().revision() != null
        && begin.beginsCopy()) {
      view.freeze(tableSource);
      state = state.with(state.progress().awaitingBackfill(true));
    }
    sourcesTable.save(tableSource.with(state));
  }

  /**
   * Applies a TRUNCATE, a SWEEP or an END. Only the versions of Walhouse's source are stored in the
   * state.
   */
  void end(TableSource tableSource, Change change, RowVersion version) {
    SourceState state = tableSource.state();
    AppliedPosition progress = state.progress();
    boolean ordered = change.commit().isOrdered();
    // A backfill that resumes after a crash keeps its start marker, unless the table has no key.
    boolean replay =
        ordered
            && switch (change.op()) {
              case TRUNCATE -> !progress.floor().isBefore(version);
              case SWEEP ->
                  version.isBefore(progress.swept())
                      || (version.equals(progress.swept()) && state.key().isEmpty());
              default -> false;
            };
    if (ordered && tableSource.needsStaging()) {
      merge(tableSource, change, replay);
    } else if (!replay && change.op() != Op.END) {
      new StaleRowSweep(server, tableSource)
          .run(change.op(), version, () -> view.freeze(tableSource))
          .ifPresent(warnings);
    }
    SourceState next =
        !ordered || replay
            ? state
            : switch (change.op()) {
              case TRUNCATE -> state.with(progress.truncated(version));
              case SWEEP -> state.swept(version);
              default -> state;
            };
    if (!next.equals(state) && tableSource.known()) {
      TableSource marked = tableSource.with(truncates.mark(tableSource.with(next)));
      sourcesTable.save(marked);
      truncates.follow(marked);
    }
    if (ordered && tableSource.needsStaging() && change.op() != Op.TRUNCATE) {
      new StagingTable(server, tableSource).drop();
    }
    var unused = view.refresh(tableSource.with(next));
  }

  private void merge(TableSource tableSource, Change change, boolean replay) {
    if (replay) {
      return;
    }
    RowVersion version = change.version();
    StagingMerge merge = new StagingMerge(server, tableSource);
    StagingTable stage = new StagingTable(server, tableSource);
    AppliedPosition progress = tableSource.state().progress();
    server.awaitInserts(tableSource.table().name().quoted());
    boolean staged = change.op() != Op.TRUNCATE && stage.exists();
    if (staged) {
      stage.fit();
      if (tableSource.metadata().mode() == TableMode.DELTAS
          && tableSource.state().columns().stream().anyMatch(ColumnBinding::pending)) {
        view.freeze(tableSource);
      }
      // A table that ignores deletes also needs the staged rows from before a TRUNCATE.
      RowVersion from =
          tableSource.state().route().keepDeleted() ? RowVersion.ZERO : progress.floor();
      merge.addRows(
          stage.name(),
          change.op() == Op.SWEEP && from.isBefore(version) ? version : from,
          version);
    }
    boolean wholeBackfill =
        change.op() == Op.SWEEP
            && progress.swept().isBefore(version)
            && change.shape().revision() != null
            && (tableSource.state().history() == SourceState.History.COMPLETE
                || tableSource.state().route().scripted());
    if (change.op() == Op.TRUNCATE || wholeBackfill) {
      merge.addDeletes(version, staged ? stage.name() : null);
    }
  }
}
