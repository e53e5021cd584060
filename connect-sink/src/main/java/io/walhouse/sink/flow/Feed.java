package io.walhouse.sink.flow;

import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.table.NeedsOldRows;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One shape on its way into one lane, and the format that its rows have there. */
final class Feed {
  private record Prepared(RowFormat format, int generation) {}

  private final Lane lane;
  private final Formats formats;
  private final boolean ordered;
  private volatile Shape shape;
  private volatile @Nullable Prepared prepared;
  private volatile @Nullable NeedsOldRows refusal;

  Feed(Shape shape, boolean ordered, Lane lane, Formats formats) {
    this.shape = shape;
    this.ordered = ordered;
    this.lane = lane;
    this.formats = formats;
  }

  Lane lane() {
    return lane;
  }

  ClickHouse server() {
    return formats.server();
  }

  /** Null until the table is known to suit the shape, and while it may be changing. */
  @Nullable RowFormat format() {
    return lane.isPreparing() ? null : current();
  }

  private @Nullable RowFormat current() {
    Prepared last = prepared;
    return last != null && last.generation == lane.destination().generation() ? last.format : null;
  }

  /** Why the table cannot take the shape, if that was {@link #requestFormat tolerated}. */
  @Nullable NeedsOldRows refusal() {
    return refusal;
  }

  /** Has the lane fit the table to the shape, after the rows before. */
  void requestFormat(boolean begins, boolean tolerant, Cursor cursor) {
    lane.prepare(
        () -> {
          try {
            if (current() == null) {
              var unused = prepare(begins);
            }
          } catch (NeedsOldRows e) {
            if (!tolerant) {
              throw e;
            }
            refusal = e;
          }
        },
        cursor);
  }

  /** For the lane, when the table has gone. */
  RowFormat prepareAgain() {
    return prepare(false);
  }

  private RowFormat prepare(boolean begins) {
    RowFormat format =
        formats.of(lane.destination().prepare(shape, ordered, begins, RowFormat::check));
    prepared = new Prepared(format, lane.destination().generation());
    return format;
  }

  /**
   * Takes a column for nullable from now on, since a backlog may be older than its NOT NULL. False
   * if it was so already.
   */
  boolean allowNull(int index) {
    List<Column> columns = new ArrayList<>(shape.columns());
    Column column = columns.get(index);
    if (column.nullable() || shape.key().contains(column.name())) {
      return false;
    }
    columns.set(
        index,
        new Column(
            column.name(),
            column.type(),
            true,
            column.id(),
            column.override(),
            column.tie(),
            column.fill()));
    shape =
        new Shape(
            shape.origin(),
            columns,
            shape.key(),
            shape.identity(),
            shape.route(),
            shape.revision());
    prepared = null;
    return true;
  }
}
