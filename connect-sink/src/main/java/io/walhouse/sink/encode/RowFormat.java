package io.walhouse.sink.encode;

import static java.util.stream.Collectors.toMap;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.config.DecimalSpelling;
import io.walhouse.sink.history.HistoryInsert;
import io.walhouse.sink.history.StagingTable;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.MetadataColumns;
import io.walhouse.sink.state.VersionKind;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the changes of one shape become rows of one table. Immutable. */
public final class RowFormat {
  private static final DataType TEXT = DataType.of(ValueKind.TEXT);
  private static final int ABSENT = -1;
  private static final ByteSlice WHOLE = ByteSlice.of("");
  private static final Map<Op, ByteSlice> CODES =
      Stream.of(Op.values()).collect(toMap(op -> op, op -> ByteSlice.of(op.code())));

  private final TableLayout layout;
  private final MetadataColumns metadata;
  private final BlockFormat format;
  private final FieldEncoder fields;
  private final BlockFormat placeFormat;
  private final FieldEncoder place;
  private final int[] movable;
  private final int versionRun;
  private final int deletedRun;
  private final int signRun;
  private final @Nullable ColumnEncoder op;
  private final @Nullable ColumnEncoder source;
  private final ByteSlice sourceName;
  private final Use use;
  private final int hiddenVersionRun;
  private final int untouchedRun;
  private final FieldEncoder previousKey;

  /** What a block is for. */
  public enum Use {
    /** Whole rows for the table. */
    TABLE,
    /** Backfilled rows for a {@link StagingTable}. */
    STAGE,
    /** Rows for a {@link HistoryInsert}, which may lack values. */
    HISTORY
  }

  public RowFormat(TableLayout layout, EncodingOptions options, Use use) {
    this.layout = layout;
    this.use = use;
    metadata = layout.metadata();
    format = new BlockFormat(options);
    boolean staged = use == Use.STAGE;
    fields =
        new FieldEncoder(
            layout,
            layout.fields(),
            format,
            staged ? this::stageColumn : TableLayout.Field::column);
    placeFormat = new BlockFormat(options);
    place = new FieldEncoder(layout, layout.place(), placeFormat);
    Shape shape = layout.shape();
    movable =
        layout.place().stream()
            .mapToInt(TableLayout.Field::index)
            .filter(index -> !shape.key().contains(shape.columns().get(index).name()))
            .toArray();
    versionRun =
        metadata.versionKind().isWritten() && !staged ? raw(format, metadata.version()) : ABSENT;
    hiddenVersionRun =
        staged
            ? format.addRaw("_version", ColumnType.parse("UInt128"))
            : metadata.versionKind() == VersionKind.FULL
                ? ABSENT
                : raw(format, metadata.sequence());
    deletedRun = staged ? ABSENT : raw(format, metadata.deleted());
    signRun =
        staged ? format.addRaw("_sign", ColumnType.parse("Int8")) : raw(format, metadata.sign());
    op = staged ? null : text(format, metadata.op());
    source = staged ? null : text(format, metadata.source());
    sourceName = ByteSlice.of(layout.source());
    List<TableLayout.Field> key = use == Use.HISTORY ? layout.key() : List.of();
    previousKey =
        new FieldEncoder(
            layout, key, format, field -> HistoryInsert.previousKey(key.indexOf(field)));
    untouchedRun =
        use == Use.HISTORY
            ? format.addRaw(HistoryInsert.UNTOUCHED, ColumnType.parse("String"))
            : ABSENT;
  }

  private String stageColumn(TableLayout.Field field) {
    Column column = layout.shape().columns().get(field.index());
    return StagingTable.column(column.name(), column.id(), field.exactText());
  }

  public Use use() {
    return use;
  }

  /**
   * Throws an {@link ActionableException} if some column's type could take no value of its source.
   */
  public static void check(TableLayout layout) {
    var anyOptions = new EncodingOptions(DateRange.WIDE, null, DecimalSpelling.UNSET);
    var unused = new FieldEncoder(layout, layout.fields(), new BlockFormat(anyOptions));
  }

  private static int raw(BlockFormat format, ClickHouseTable.@Nullable Column column) {
    return column == null ? ABSENT : format.addRaw(column.name(), column.type());
  }

  private static @Nullable ColumnEncoder text(
      BlockFormat format, ClickHouseTable.@Nullable Column column) {
    return column == null ? null : format.add(column.name(), TEXT, column.type(), false);
  }

  public TableLayout layout() {
    return layout;
  }

  public boolean hasSameColumns(RowFormat other) {
    return format.hasSameColumns(other.format);
  }

  BlockFormat columns() {
    return format;
  }

  /** Whether an update changes the row's sorting key, partition or shard. */
  boolean moves(@Nullable Object[] before, @Nullable Object[] after) {
    for (int index : movable) {
      if (!Objects.equals(before[index], after[index])) {
        return true;
      }
    }
    return false;
  }

  void writeLive(@Nullable Object[] row, Op operation, long high, long low, ChunkedBuffer[] runs) {
    fields.write(row, runs);
    writeMarks(operation, false, high, low, runs);
    writeUntouched(WHOLE, null, runs);
  }

  /**
   * For {@link Use#HISTORY}. {@code previous} holds the key of the version that has the missing
   * values.
   */
  void writePartial(
      @Nullable Object[] row,
      ByteSlice untouched,
      @Nullable Object[] previous,
      Op operation,
      RowVersion version,
      ChunkedBuffer[] runs) {
    fields.writePartial(row, runs);
    writeMarks(operation, false, version.high(), version.low(), runs);
    writeUntouched(untouched, previous, runs);
  }

  private void writeUntouched(
      ByteSlice untouched, @Nullable Object @Nullable [] previous, ChunkedBuffer[] runs) {
    if (untouchedRun != ABSENT) {
      previousKey.writePartial(previous, runs);
      runs[untouchedRun].putString(untouched);
    }
  }

  void writeDeleted(@Nullable Object[] row, long high, long low, ChunkedBuffer[] runs) {
    if (signRun != ABSENT) {
      fields.write(row, runs);
    } else {
      fields.writeDeleted(row, metadata.mode() == TableMode.LOG, runs);
    }
    writeMarks(Op.DELETE, true, high, low, runs);
    writeUntouched(WHOLE, null, runs);
  }

  private void writeMarks(
      Op operation, boolean deleted, long high, long low, ChunkedBuffer[] runs) {
    if (versionRun != ABSENT && metadata.versionKind() == VersionKind.FULL) {
      runs[versionRun].putLong(low);
      runs[versionRun].putLong(high);
    } else if (versionRun != ABSENT) {
      runs[versionRun].putLong(VersionKind.shorten(new RowVersion(high, low)));
    }
    if (hiddenVersionRun != ABSENT) {
      runs[hiddenVersionRun].putLong(low);
      runs[hiddenVersionRun].putLong(high);
    }
    if (deletedRun != ABSENT) {
      runs[deletedRun].putByte(deleted ? 1 : 0);
    }
    if (signRun != ABSENT) {
      runs[signRun].putByte(deleted ? -1 : 1);
    }
    if (op != null) {
      op.write(CODES.get(operation), runs);
    }
    if (source != null) {
      source.write(sourceName, runs);
    }
  }

  /** The values that find a row in the table, as a Native block of their own. */
  ByteSlice placeOf(@Nullable Object[] row) {
    ChunkedBuffer[] runs = placeFormat.newRuns();
    place.writeDeleted(row, false, runs);
    var block = new ByteArrayOutputStream();
    try {
      placeFormat.write(runs, 1, block);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return ByteSlice.of(block.toByteArray());
  }
}
