package io.walhouse.sink.table;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import java.util.function.Consumer;

/** What the start and the end of a copy, and a truncate, do to one source's rows and state. */
final class CopyEvents {
  private final ClickHouse server;
  private final States states;
  private final ViewFreezer view;
  private final TruncateWatch truncates;
  private final Consumer<String> warnings;

  CopyEvents(
      ClickHouse server,
      States states,
      ViewFreezer view,
      TruncateWatch truncates,
      Consumer<String> warnings) {
    this.truncates = truncates;
    this.server = server;
    this.states = states;
    this.view = view;
    this.warnings = warnings;
  }

  /** Throws if the table holds what would outrank the history that begins here. */
  void checkBegin(Planner planner, Change begin) {
    SourceState state = planner.memory().orElse(null);
    if (state != null && state.hasTaken(begin)) {
      return;
    }
    Problem skipped = begin.beginsCopy() ? null : begin.shape().problemWithoutCopy();
    if (skipped != null) {
      throw new NeedsFixAtSource(skipped.what(), skipped.cure());
    }
    int epoch =
        planner
            .claim()
            .map(claim -> new Sweep(server, claim).epochAbove(begin.version()))
            .orElse(0);
    Progress progress = state == null ? Progress.NONE : state.progress();
    if (progress.isPast(begin.shape()) || begin.version().isBefore(progress.floor())) {
      epoch =
          Math.max(
              epoch,
              Math.max(
                  progress.floor().epoch(),
                  progress.revision() == null ? 0 : progress.revision().epoch()));
    }
    if (epoch > 0) {
      throw new NeedsFixAtSource(
          "%s holds rows that are newer than the position that %s now comes from: the server was restored or replaced, or the source's offset was lost."
              .formatted(planner.target(), begin.shape().origin().table()),
          epoch + 1);
    }
  }

  /**
   * Deltas of two copies would add up, so the view of a table without a key waits for the sweep.
   */
  void begin(Claim claim, Change begin) {
    boolean replay = claim.state().hasTaken(begin);
    SourceState state = claim.state().begun(begin);
    if (!replay && CopyStage.serves(claim)) {
      new CopyStage(server, claim).drop();
    } else if (!replay
        && claim.storage().mode() == Mode.DELTAS
        && begin.shape().revision() != null
        && begin.beginsCopy()) {
      view.freeze(claim);
      state = state.with(state.progress().awaitingCopy(true));
    }
    states.save(claim.with(state));
  }

  /** For a TRUNCATE, a SWEEP or an END. Only versions of Walhouse's source are remembered. */
  void end(Claim claim, Change change, Version version) {
    SourceState state = claim.state();
    Progress progress = state.progress();
    boolean ordered = change.commit().isOrdered();
    // A copy that goes on after a crash keeps its marker, unless the table has no key.
    boolean replay =
        ordered
            && switch (change.op()) {
              case TRUNCATE -> !progress.floor().isBefore(version);
              case SWEEP ->
                  version.isBefore(progress.swept())
                      || (version.equals(progress.swept()) && state.key().isEmpty());
              default -> false;
            };
    if (ordered && CopyStage.serves(claim)) {
      merge(claim, change, replay);
    } else if (!replay && change.op() != Op.END) {
      new Sweep(server, claim)
          .run(change.op(), version, () -> view.freeze(claim))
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
    if (!next.equals(state) && claim.known()) {
      Claim marked = claim.with(truncates.mark(claim.with(next)));
      states.save(marked);
      truncates.follow(marked);
    }
    if (ordered && CopyStage.serves(claim) && change.op() != Op.TRUNCATE) {
      new CopyStage(server, claim).drop();
    }
    var unused = view.refresh(claim.with(next));
  }

  private void merge(Claim claim, Change change, boolean replay) {
    if (replay) {
      return;
    }
    Version version = change.version();
    CopyMerge merge = new CopyMerge(server, claim);
    CopyStage stage = new CopyStage(server, claim);
    Progress progress = claim.state().progress();
    server.awaitInserts(claim.table().name().quoted());
    boolean staged = change.op() != Op.TRUNCATE && stage.exists();
    if (staged) {
      stage.fit();
      if (claim.storage().mode() == Mode.DELTAS
          && claim.state().columns().stream().anyMatch(Binding::pending)) {
        view.freeze(claim);
      }
      // An archive also wants the rows that a TRUNCATE has overtaken.
      Version from = claim.state().route().keepDeleted() ? Version.ZERO : progress.floor();
      merge.addRows(
          stage.name(),
          change.op() == Op.SWEEP && from.isBefore(version) ? version : from,
          version);
    }
    boolean wholeCopy =
        change.op() == Op.SWEEP
            && progress.swept().isBefore(version)
            && change.shape().revision() != null
            && (claim.state().history() == SourceState.History.COMPLETE
                || claim.state().route().scripted());
    if (change.op() == Op.TRUNCATE || wholeCopy) {
      merge.addDeletes(version, staged ? stage.name() : null);
    }
  }
}
