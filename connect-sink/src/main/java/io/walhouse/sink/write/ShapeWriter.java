package io.walhouse.sink.write;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Verbatim;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.layout.SourceFixRequiredException;
import io.walhouse.sink.layout.TableLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Prepares a destination for one shape, and holds the row formats that the shape has there. */
final class ShapeWriter {
  /**
   * The row formats of one layout. Those for staging and history are made when first needed, by the
   * host's thread.
   */
  static final class Prepared {
    private final RowFormatFactory formats;
    private final @Nullable RowFormat table;
    private final int generation;
    private final RowVersion floor;
    private final boolean stagesBackfills;
    private @Nullable RowFormat stage;
    private @Nullable RowFormat history;

    /** {@code layout} is null if the table has followed a later shape. */
    private Prepared(RowFormatFactory formats, @Nullable TableLayout layout, int generation) {
      this.formats = formats;
      this.generation = generation;
      table = layout == null ? null : formats.of(layout, RowFormat.Use.TABLE);
      floor = layout == null ? RowVersion.ZERO : layout.floor();
      stagesBackfills = layout != null && layout.stagesBackfills();
    }

    /** Null for a change that the table has no use for. */
    @Nullable RowFormat formatOf(Change change, RowVersion version) {
      if (table == null || (version.isBefore(floor) && change.commit().isOrdered())) {
        return null;
      }
      if (stagesBackfills && (change.op() == Op.READ || change.op() == Op.INCLUDED)) {
        stage = stage != null ? stage : formats.of(table.layout(), RowFormat.Use.STAGE);
        return stage;
      }
      @Nullable Object[] logged = change.op() == Op.INCLUDED ? null : change.logged();
      if (logged != null && history == null && needsHistory(table.layout(), logged)) {
        history = formats.of(table.layout(), RowFormat.Use.HISTORY);
      }
      return history != null ? history : change.op().isRow() ? table : null;
    }

    private static boolean needsHistory(TableLayout layout, @Nullable Object[] logged) {
      if (!layout.keepsHistory() || layout.findsPrevious()) {
        return layout.keepsHistory();
      }
      if (layout.shape().identity() == RowIdentity.KEY
          && layout.fields().stream()
              .anyMatch(field -> Verbatim.UNTOUCHED.equals(logged[field.index()]))) {
        throw SourceFixRequiredException.ofHistory(layout);
      }
      return false;
    }
  }

  private final TableWriter writer;
  private final RowFormatFactory formats;
  private final boolean ordered;
  private final Set<String> near = ConcurrentHashMap.newKeySet();
  private volatile Shape shape;
  private volatile @Nullable Prepared prepared;

  ShapeWriter(Shape shape, boolean ordered, TableWriter writer, RowFormatFactory formats) {
    this.shape = shape;
    this.ordered = ordered;
    this.writer = writer;
    this.formats = formats;
  }

  TableWriter writer() {
    return writer;
  }

  ClickHouseClient server() {
    return formats.server();
  }

  /** Null until the table is known to suit the shape, and while it may be changing. */
  @Nullable Prepared prepared() {
    return writer.isPreparing() ? null : current();
  }

  private @Nullable Prepared current() {
    Prepared last = prepared;
    return last != null && last.generation == writer.destination().generation() ? last : null;
  }

  /** Has the table writer fit the table to the shape, after the rows before. */
  void request(Change change, PartitionCursor cursor) {
    writer.prepare(
        () -> {
          if (current() == null) {
            var unused = prepare(change.op() == Op.BEGIN ? change : null);
          }
        },
        shape,
        cursor);
  }

  /**
   * For the table writer, when the table has gone. Returns whether the new one takes blocks of this
   * format.
   */
  boolean prepareAgain(RowFormat format) {
    RowFormat table = prepare(null).table;
    return table != null && formats.of(table.layout(), format.use()).hasSameColumns(format);
  }

  void forgetLayout() {
    prepared = null;
  }

  private Prepared prepare(@Nullable Change begin) {
    writer.admit(shape);
    TableLayout layout =
        writer
            .destination()
            .prepare(shape, ordered, begin, Set.copyOf(near), RowFormat::check)
            .orElse(null);
    Prepared next = new Prepared(formats, layout, writer.destination().generation());
    prepared = next;
    return next;
  }

  /**
   * Gives a column another for the exact text of its near values. False if that was done before.
   */
  boolean allowNearValues(int index) {
    prepared = null;
    return near.add(shape.columns().get(index).name());
  }

  /**
   * Treats a column as nullable from now on, since a backlog may be older than its NOT NULL
   * constraint. False if it was nullable already.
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
    shape = shape.with(columns);
    prepared = null;
    return true;
  }
}
