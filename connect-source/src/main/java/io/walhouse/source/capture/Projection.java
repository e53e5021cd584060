package io.walhouse.source.capture;

import static io.walhouse.source.capture.Fields.LACKING;
import static io.walhouse.source.capture.Gap.MISSING;

import io.walhouse.contract.Change;
import io.walhouse.contract.Identity;
import io.walhouse.contract.Op;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.value.Tuple;
import io.walhouse.source.wal.Relation;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads tuples that were written under some {@link Relation} as rows of today's shape. What they
 * lack is left to {@link Gaps}.
 */
public final class Projection {
  private final Capture capture;
  private final Fields matched;
  private final int width;
  private final int[] fields;

  /** The value of the last column, if that is {@code tableoid}. */
  private final @Nullable Long system;

  private final boolean evaluatesOldRow;
  private final boolean lacksPromisedOldRow;
  private final boolean readable;
  private final boolean wholeOldRow;
  private final boolean identifiesOldRow;
  private boolean incomplete;

  public Projection(Capture capture, Relation relation, List<Fingerprint.Layout> earlier) {
    this.capture = capture;
    Table table = capture.table();
    matched = new Fields(capture, relation, earlier);
    width = relation.fields().size();
    fields = capture.columns().stream().mapToInt(matched::of).toArray();
    boolean hasOperands =
        capture.operands().stream().noneMatch(one -> matched.of(one) == LACKING)
            && capture.columns().stream()
                .filter(Attribute::isGenerated)
                .allMatch(one -> one.isComputable() || matched.of(one) >= 0);
    system = capture.columns().stream().anyMatch(Attribute::isSystem) ? relation.oid() : null;
    int[] key =
        capture.keyColumns().stream()
            .filter(one -> !one.isSystem())
            .mapToInt(matched::of)
            .toArray();
    readable =
        capture.isKeyless()
            ? hasOperands
                && IntStream.range(0, fields.length)
                    .allMatch(i -> fields[i] != LACKING || capture.columns().get(i).isGenerated())
            : Arrays.stream(key).allMatch(field -> field >= 0);
    // Changes published under a partitioned table carry the identity of the leaf, not its own.
    boolean viaParent =
        table.partitioned()
            && table.parts().stream().noneMatch(part -> part.oid() == relation.oid());
    wholeOldRow = viaParent ? table.fullIdentity() : relation.fullIdentity();
    evaluatesOldRow = wholeOldRow && hasOperands;
    // A destination that took the table without FULL identity has no use for old rows.
    lacksPromisedOldRow =
        capture.shape().identity() == Identity.KEY_AND_OLD_ROW
            && !wholeOldRow
            && earlier.stream().allMatch(Fingerprint.Layout::fullIdentity);
    identifiesOldRow =
        readable
            && (wholeOldRow
                || (!capture.isKeyless()
                    && (viaParent
                        || Arrays.stream(key)
                            .allMatch(field -> relation.fields().get(field).identity()))));
  }

  public Capture capture() {
    return capture;
  }

  /** Whether a change of this kind tells which row it is about. */
  public boolean canRead(Op op) {
    return op == Op.INSERT ? readable : identifiesOldRow;
  }

  /** Whether the destination may need old rows that these changes lack. */
  public boolean lacksPromisedOldRow() {
    return lacksPromisedOldRow;
  }

  public boolean hasWholeOldRow() {
    return wholeOldRow;
  }

  /** Call before the rows of each message are read. */
  public void reset() {
    incomplete = false;
  }

  /** The whole row. {@code old} supplies the large values that an update left alone. */
  public @Nullable Object[] row(Tuple tuple, @Nullable Tuple old) {
    requireWidth(tuple);
    @Nullable Object[] row = newRow();
    for (int column = 0; column < row.length; column++) {
      int field = fields[column];
      if (field >= 0 && !tuple.isUnchanged(field)) {
        row[column] = capture.decode(column, tuple, field);
      } else if (field != Fields.ABSENT) {
        // An old key has nulls outside the key, and an unchanged value is never null.
        Object value = field >= 0 && old != null ? capture.decode(column, old, field) : null;
        row[column] = value != null ? value : MISSING;
        incomplete |= value == null;
      }
    }
    return row;
  }

  /** Whether the last {@link #row} lacks part of its key, as it can on old minor releases. */
  public boolean lacksKey(@Nullable Object[] row) {
    return incomplete && capture.keyOf(row).contains(MISSING);
  }

  /** The old row of a table with a key: all that the shape promises and the WAL has. */
  public @Nullable Object[] oldRow(Tuple tuple) {
    requireWidth(tuple);
    @Nullable Object[] row = newRow();
    if (capture.shape().identity() == Identity.KEY_AND_OLD_ROW) {
      for (int column = 0; column < row.length; column++) {
        if (fields[column] >= 0) {
          row[column] = capture.decode(column, tuple, fields[column]);
        } else if (evaluatesOldRow && capture.columns().get(column).isGenerated()) {
          row[column] = MISSING;
          incomplete = true;
        }
      }
    } else {
      for (int column : capture.key()) {
        if (fields[column] >= 0) {
          row[column] = capture.decode(column, tuple, fields[column]);
        }
      }
    }
    return row;
  }

  /**
   * Adds a change that was read from these tuples. {@code previous} is the old row of an insert
   * that is half of a key change.
   */
  public void add(
      Change change,
      @Nullable Object @Nullable [] previous,
      @Nullable Tuple before,
      @Nullable Tuple after,
      Outbox outbox) {
    if (incomplete) {
      new Gaps(capture, matched, before, after).add(change, previous, outbox);
    } else {
      outbox.add(capture, change);
    }
  }

  /** Whether a row that was read since the last reset lacks a value. */
  public boolean isIncomplete() {
    return incomplete;
  }

  private @Nullable Object[] newRow() {
    @Nullable Object[] row = new Object[fields.length];
    if (system != null) {
      row[row.length - 1] = system;
    }
    return row;
  }

  private void requireWidth(Tuple tuple) {
    if (tuple.size() != width) {
      throw new IllegalArgumentException("a row does not have the columns of its relation");
    }
  }
}
