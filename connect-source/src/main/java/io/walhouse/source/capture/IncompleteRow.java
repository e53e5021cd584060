package io.walhouse.source.capture;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A row of a change that waits for values from Postgres. */
final class IncompleteRow {
  /** Stands in a row for a value that the WAL lacks. */
  static final Object MISSING = new Object();

  /** Stands in a logged row for a value of which only today's can be had. */
  static final Object TODAYS = new Object();

  final Subject subject;
  final Change change;
  final @Nullable Object[] row;

  /** SQL for the row's key, or for the operands of its generated columns. */
  final List<String> inputs;

  /** The place of the change's record in the outbox. */
  int index;

  Outcome outcome = Outcome.OPEN;

  /** What the gaps of one query have in common. */
  record Subject(CapturedTable captured, boolean evaluates) {}

  enum Outcome {
    OPEN,
    FILLED,
    /** The row no longer exists, and a later change says so. */
    GONE
  }

  IncompleteRow(Subject subject, Change change, @Nullable Object[] row, List<String> inputs) {
    this.subject = subject;
    this.change = change;
    this.row = row;
    this.inputs = inputs;
  }

  /** Gives up on the row. Returns what is left of the change, if anything. */
  @Nullable Change abandon() {
    if (subject.captured().isKeyless()) {
      return null;
    }
    @Nullable Object[] known =
        row == change.after() && change.logged() != null ? change.logged() : row;
    for (int column = 0; column < known.length; column++) {
      if (known[column] == MISSING || known[column] == TODAYS) {
        known[column] = null;
      }
    }
    return row != change.after()
        ? change
        : new Change(
            change.shape(),
            Op.SUPERSEDED,
            change.commit(),
            change.ordinal(),
            change.op() == Op.INSERT ? change.before() : keyOf(known),
            null,
            known);
  }

  /** As {@code before}, it tells a superseded update from an insert. */
  private @Nullable Object[] keyOf(@Nullable Object[] whole) {
    @Nullable Object[] key = new Object[whole.length];
    for (int column : subject.captured().key()) {
      key[column] = whole[column];
    }
    return key;
  }
}
