package io.walhouse.source.capture;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.state.SourceHold;
import io.walhouse.source.state.TableFingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens and ends the source's holds. They are part of its state, and so are stored with the offset.
 */
public final class TableHolds {
  private static final Logger LOG = LoggerFactory.getLogger(TableHolds.class);

  private final StreamState streamState;
  private final CaptureRules rules;

  TableHolds(StreamState streamState, CaptureRules rules) {
    this.streamState = streamState;
    this.rules = rules;
  }

  /** Holds the table, or throws the problem under {@code table.errors=fail}. */
  public void hold(long table, TableName name, SourceHold.Kind kind, ActionableException problem) {
    if (rules.tableErrors() == TableErrors.FAIL) {
      throw problem;
    }
    delay(table, name, kind, problem);
  }

  /** Holds the table under either setting, for a cause that passes by itself. */
  public void delay(long table, TableName name, SourceHold.Kind kind, ActionableException problem) {
    Predicate<SourceHold> same = hold -> hold.table() == table && hold.kind() == kind;
    List<SourceHold> all = streamState.state().holds();
    SourceHold old = all.stream().filter(same).findFirst().orElse(null);
    SourceHold hold =
        new SourceHold(
            table,
            name,
            kind,
            problem.what(),
            problem.fix(),
            problem.row(),
            old == null ? System.currentTimeMillis() : old.sinceMillis());
    if (old == null || !old.fix().equals(hold.fix())) {
      LOG.error("{}", hold.toReport().toError().getMessage());
    }
    set(
        old == null
            ? Stream.concat(all.stream(), Stream.of(hold)).toList()
            : all.stream().map(one -> same.test(one) ? hold : one).toList());
  }

  /** Ends the holds of one kind whose table, given by its OID, passes the test. */
  public void release(SourceHold.Kind kind, Predicate<Long> healed) {
    List<SourceHold> kept = new ArrayList<>();
    for (SourceHold hold : streamState.state().holds()) {
      if (hold.kind() == kind && healed.test(hold.table())) {
        LOG.info("The hold of {} has ended", hold.name());
      } else {
        kept.add(hold);
      }
    }
    set(kept);
  }

  /**
   * Call before a table's changes are passed over. A backfill makes up for them in a current-state
   * table, but nothing does in a history. Only the slot can keep them then, so this throws the
   * problem.
   */
  void requireNoHistory(TableFingerprint table, ActionableException problem) {
    if (table.namesSoFar().keySet().stream()
        .anyMatch(column -> rules.keepsHistory(table.firstName(), column))) {
      throw problem.withFix(
          "All tables wait for that, because the history of "
              + table.name()
              + " would lose changes.");
    }
  }

  private void set(List<SourceHold> holds) {
    streamState.set(streamState.state().withHolds(holds));
  }
}
