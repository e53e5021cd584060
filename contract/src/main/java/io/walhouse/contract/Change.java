package io.walhouse.contract;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One event of one table: a row's change, or a control event such as a sweep.
 *
 * <p>{@code before} and {@code after} hold one value per column of the shape: null, a {@link
 * Verbatim}, or the class that the column's {@link ValueKind} names. {@code after} is always a
 * whole row. How much of {@code before} is filled depends on the shape's {@link RowIdentity}.
 *
 * @param logged null unless {@code after} had to be read from the table, and may so be newer than
 *     the change. It is then the new row as the change left it, with {@link Verbatim#UNTOUCHED} for
 *     the values that only the key's previous version has. If the change moved the row, {@code
 *     before} holds its previous key.
 */
@SuppressWarnings("ArrayRecordComponent") // A list would cost an allocation for every row.
public record Change(
    Shape shape,
    Op op,
    CommitPosition commit,
    long ordinal,
    @Nullable Object @Nullable [] before,
    @Nullable Object @Nullable [] after,
    @Nullable Object @Nullable [] logged) {

  public Change(
      Shape shape,
      Op op,
      CommitPosition commit,
      long ordinal,
      @Nullable Object @Nullable [] before,
      @Nullable Object @Nullable [] after) {
    this(shape, op, commit, ordinal, before, after, null);
  }

  public static Change control(Shape shape, Op op, CommitPosition commit, long ordinal) {
    return new Change(shape, op, commit, ordinal, null, null);
  }

  /** The BEGIN of a table whose existing rows are skipped. */
  public static Change beginWithoutCopy(Shape shape, CommitPosition commit) {
    return control(shape, Op.BEGIN, commit, 1);
  }

  /** For a BEGIN: whether a backfill, and so a SWEEP, will follow. */
  public boolean beginsCopy() {
    return ordinal == 0;
  }

  /** The row that identifies this change: the old one of a delete, else the new one. */
  public @Nullable Object[] row() {
    return requireNonNull(after != null ? after : before, "A control event has no row");
  }

  public RowVersion version() {
    return RowVersion.of(commit.epoch(), commit.lsn(), ordinal);
  }

  /** The change as it happened, with this new row. */
  public Change asLogged(@Nullable Object @Nullable [] row) {
    return new Change(shape, loggedOp(), commit, ordinal, before, row);
  }

  /** What the change was that left {@link #logged}. */
  public Op loggedOp() {
    if (op == Op.INCLUDED) {
      return logged == null ? Op.DELETE : before == null ? Op.INSERT : Op.UPDATE;
    }
    if (op != Op.SUPERSEDED) {
      return op;
    }
    int[] key = shape.keyIndexes();
    @Nullable Object[] row = requireNonNull(logged);
    return before != null && Arrays.stream(key).allMatch(i -> Objects.equals(before[i], row[i]))
        ? Op.UPDATE
        : Op.INSERT;
  }
}
