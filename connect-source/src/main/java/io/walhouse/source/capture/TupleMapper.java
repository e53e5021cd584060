package io.walhouse.source.capture;

import static io.walhouse.source.capture.IncompleteRow.MISSING;
import static io.walhouse.source.capture.RelationColumns.LACKING;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.state.TableFingerprint;
import io.walhouse.source.value.Tuple;
import io.walhouse.source.wal.RelationMessage;
import io.walhouse.source.wal.RowDamage;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads tuples that were written under some {@link RelationMessage} as rows of the current shape.
 * What they lack is left to {@link MissingValues}.
 */
public final class TupleMapper {
  private final CapturedTable captured;
  private final RelationColumns matched;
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
  private boolean doubtful;

  public TupleMapper(
      CapturedTable captured, RelationMessage relation, List<TableFingerprint.Layout> earlier) {
    this.captured = captured;
    PublishedTable table = captured.table();
    matched = new RelationColumns(captured, relation, earlier);
    width = relation.fields().size();
    fields = captured.columns().stream().mapToInt(matched::of).toArray();
    boolean hasOperands =
        captured.operands().stream().noneMatch(one -> matched.of(one) == LACKING)
            && captured.columns().stream()
                .filter(Attribute::isGenerated)
                .allMatch(one -> one.isComputable() || matched.of(one) >= 0);
    system = captured.columns().stream().anyMatch(Attribute::isSystem) ? relation.oid() : null;
    int[] key =
        captured.keyColumns().stream()
            .filter(one -> !one.isSystem())
            .mapToInt(matched::of)
            .toArray();
    doubtful = matched.isDoubtful();
    readable =
        captured.isKeyless()
            ? hasOperands
                && IntStream.range(0, fields.length)
                    .allMatch(i -> fields[i] != LACKING || captured.columns().get(i).isGenerated())
            : Arrays.stream(key).allMatch(field -> field >= 0);
    // Changes published under a partitioned table carry the identity of the leaf, not its own.
    boolean viaParent =
        table.partitioned()
            && table.parts().stream().noneMatch(part -> part.oid() == relation.oid());
    wholeOldRow = viaParent ? table.fullIdentity() : relation.fullIdentity();
    evaluatesOldRow = wholeOldRow && hasOperands;
    // A destination that took the table without FULL identity has no use for old rows.
    lacksPromisedOldRow =
        captured.shape().identity() == RowIdentity.KEY_AND_OLD_ROW
            && !wholeOldRow
            && earlier.stream().allMatch(TableFingerprint.Layout::fullIdentity);
    identifiesOldRow =
        readable
            && (wholeOldRow
                || (!captured.isKeyless()
                    && (viaParent
                        || Arrays.stream(key)
                            .allMatch(field -> relation.fields().get(field).identity()))));
  }

  public CapturedTable captured() {
    return captured;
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
  public void reset(boolean damaged) {
    incomplete = false;
    doubtful = damaged || matched.isDoubtful();
  }

  /** Whether the values of this message may be wrong. A row with a key is then read again. */
  public boolean isDoubtful() {
    return doubtful;
  }

  /** The whole row. {@code old} supplies the large values that an update left alone. */
  public @Nullable Object[] row(Tuple tuple, @Nullable Tuple old) {
    requireWidth(tuple);
    @Nullable Object[] row = newRow();
    for (int column = 0; column < row.length; column++) {
      int field = fields[column];
      if (field >= 0 && !tuple.isUnchanged(field)) {
        row[column] = captured.decode(column, tuple, field);
      } else if (field != RelationColumns.ABSENT) {
        // An old key has nulls outside the key, and an unchanged value is never null.
        Object value = field >= 0 && old != null ? captured.decode(column, old, field) : null;
        row[column] = value != null ? value : MISSING;
        incomplete |= value == null;
      }
    }
    return row;
  }

  /** Whether the last {@link #row} lacks part of its key, as it can on old minor releases. */
  public boolean lacksKey(@Nullable Object[] row) {
    return incomplete && captured.keyOf(row).contains(MISSING);
  }

  /** Whether a byte of the key in this tuple may have been replaced. */
  public boolean hasDamagedKey(@Nullable Tuple tuple) {
    return tuple != null
        && Arrays.stream(captured.key())
            .map(column -> fields[column])
            .anyMatch(
                field ->
                    field >= 0
                        && (tuple.isUnchanged(field)
                            || String.valueOf(tuple.text(field)).contains(RowDamage.REPLACEMENT)));
  }

  /** The old row of a table with a key: all that the shape promises and the WAL has. */
  public @Nullable Object[] oldRow(Tuple tuple) {
    requireWidth(tuple);
    @Nullable Object[] row = newRow();
    if (captured.shape().identity() == RowIdentity.KEY_AND_OLD_ROW) {
      for (int column = 0; column < row.length; column++) {
        if (fields[column] >= 0) {
          row[column] = captured.decode(column, tuple, fields[column]);
        } else if (evaluatesOldRow && captured.columns().get(column).isGenerated()) {
          row[column] = MISSING;
          incomplete = true;
        }
      }
    } else {
      for (int column : captured.key()) {
        if (fields[column] >= 0) {
          row[column] = captured.decode(column, tuple, fields[column]);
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
      RecordBuffer recordBuffer) {
    if (incomplete || doubtful) {
      new MissingValues(captured, matched, before, after)
          .add(change, previous, doubtful, recordBuffer);
    } else {
      recordBuffer.add(captured, change);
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
