package io.walhouse.source.capture;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.source.catalog.Attribute;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A row of a change that waits for values from Postgres. */
final class IncompleteRow {
  /** Placeholder for a value that the WAL lacks. */
  static final Object MISSING = new Object();

  /** Placeholder in a logged row for a value that can only be read as it is now. */
  static final Object CURRENT_VALUE = new Object();

  final Subject subject;
  final Change change;
  final @Nullable Object[] row;

  /** SQL for the row's key, or for the operands of its generated columns. */
  final List<String> inputs;

  /** The text of the new row's key; empty if there is none. */
  List<String> key = List.of();

  /** The index of the change's record in the {@link RecordBuffer}. */
  int index;

  Outcome outcome = Outcome.OPEN;

  /**
   * Rows with the same subject share one query. It either evaluates generating expressions, or
   * reads the rows again.
   *
   * @param generated the positions of the columns to evaluate
   * @param readsTable false if the WAL has all operands. The query then needs no lock and no grant.
   */
  record Subject(CapturedTable captured, List<Integer> generated, boolean readsTable) {
    static Subject wholeRows(CapturedTable captured) {
      return new Subject(captured, List.of(), true);
    }

    boolean evaluates() {
      return !generated.isEmpty();
    }

    boolean isInHistory() {
      return generated.stream().map(captured.columns()::get).anyMatch(captured::isInHistory);
    }

    /** The columns that the generated ones are made of. */
    List<Attribute> operands() {
      return generated.stream()
          .map(captured.columns()::get)
          .flatMap(column -> captured.operands(column).stream())
          .distinct()
          .toList();
    }
  }

  /** Gets the missing values. */
  interface Resolver {
    /**
     * Sets the outcome of as many rows as it can now. Returns whether it read any from their table
     * that a marker must still follow.
     *
     * @param unreadable told of the rows that are given up although they may still exist
     */
    boolean run(List<IncompleteRow> rows, Consumer<UnreadRows> unreadable)
        throws InterruptedException;
  }

  enum Outcome {
    OPEN,
    FILLED,
    /** The row no longer exists, and a later change says so. Or a backfill will bring it. */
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
      if (known[column] == MISSING || known[column] == CURRENT_VALUE) {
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

  /**
   * A row with only the key. As {@code before}, it distinguishes a superseded update from an
   * insert.
   */
  private @Nullable Object[] keyOf(@Nullable Object[] whole) {
    @Nullable Object[] key = new Object[whole.length];
    for (int column : subject.captured().key()) {
      key[column] = whole[column];
    }
    return key;
  }
}
