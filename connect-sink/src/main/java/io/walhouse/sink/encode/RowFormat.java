package io.walhouse.sink.encode;

import static java.util.stream.Collectors.toMap;

import io.walhouse.contract.Column;
import io.walhouse.contract.Kind;
import io.walhouse.contract.Op;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;
import io.walhouse.contract.Version;
import io.walhouse.sink.table.CopyStage;
import io.walhouse.sink.table.HistoryInsert;
import io.walhouse.sink.table.Layout;
import io.walhouse.sink.table.Mode;
import io.walhouse.sink.table.Storage;
import io.walhouse.sink.table.Table;
import io.walhouse.sink.table.Versioning;
import io.walhouse.sink.types.ColumnType;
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
  private static final Type TEXT = Type.of(Kind.TEXT);
  private static final int ABSENT = -1;
  private static final Slice WHOLE = Slice.of("");
  private static final Map<Op, Slice> CODES =
      Stream.of(Op.values()).collect(toMap(op -> op, op -> Slice.of(op.code())));

  private final Layout layout;
  private final Storage storage;
  private final BlockFormat format;
  private final Fields fields;
  private final BlockFormat placeFormat;
  private final Fields place;
  private final int[] movable;
  private final int versionRun;
  private final int deletedRun;
  private final int signRun;
  private final @Nullable Encoder op;
  private final @Nullable Encoder source;
  private final Slice sourceName;
  private final Use use;
  private final int hiddenVersionRun;
  private final int untouchedRun;
  private final Fields previousKey;

  /** What a block is for. */
  public enum Use {
    /** Whole rows for the table. */
    TABLE,
    /** Copied rows for a {@link CopyStage}. */
    STAGE,
    /** Rows for a {@link HistoryInsert}, which may lack values. */
    HISTORY
  }

  public RowFormat(Layout layout, Conventions conventions, Use use) {
    this.layout = layout;
    this.use = use;
    storage = layout.storage();
    format = new BlockFormat(conventions);
    boolean staged = use == Use.STAGE;
    fields =
        new Fields(
            layout, layout.fields(), format, staged ? this::stageColumn : Layout.Field::column);
    placeFormat = new BlockFormat(conventions);
    place = new Fields(layout, layout.place(), placeFormat);
    Shape shape = layout.shape();
    movable =
        layout.place().stream()
            .mapToInt(Layout.Field::index)
            .filter(index -> !shape.key().contains(shape.columns().get(index).name()))
            .toArray();
    versionRun =
        storage.versioning().isWritten() && !staged ? raw(format, storage.version()) : ABSENT;
    hiddenVersionRun =
        staged
            ? format.addRaw("_version", ColumnType.parse("UInt128"))
            : storage.versioning() == Versioning.FULL ? ABSENT : raw(format, storage.sequence());
    deletedRun = staged ? ABSENT : raw(format, storage.deleted());
    signRun =
        staged ? format.addRaw("_sign", ColumnType.parse("Int8")) : raw(format, storage.sign());
    op = staged ? null : text(format, storage.op());
    source = staged ? null : text(format, storage.source());
    sourceName = Slice.of(layout.source());
    List<Layout.Field> key = use == Use.HISTORY ? layout.key() : List.of();
    previousKey =
        new Fields(layout, key, format, field -> HistoryInsert.previousKey(key.indexOf(field)));
    untouchedRun =
        use == Use.HISTORY
            ? format.addRaw(HistoryInsert.UNTOUCHED, ColumnType.parse("String"))
            : ABSENT;
  }

  private String stageColumn(Layout.Field field) {
    Column column = layout.shape().columns().get(field.index());
    return CopyStage.column(column.name(), column.id());
  }

  public Use use() {
    return use;
  }

  /** Throws a {@link Problem} if some column's type could take no value of its source. */
  public static void check(Layout layout) {
    var anyConventions = new Conventions(true, null, Conventions.Decimals.UNSET);
    var unused = new Fields(layout, layout.fields(), new BlockFormat(anyConventions));
  }

  private static int raw(BlockFormat format, Table.@Nullable Slot column) {
    return column == null ? ABSENT : format.addRaw(column.name(), column.type());
  }

  private static @Nullable Encoder text(BlockFormat format, Table.@Nullable Slot column) {
    return column == null ? null : format.add(column.name(), TEXT, column.type(), false);
  }

  public Layout layout() {
    return layout;
  }

  public boolean hasSameColumns(RowFormat other) {
    return format.hasSameColumns(other.format);
  }

  BlockFormat columns() {
    return format;
  }

  /** Whether an update takes its row to another place in the table. */
  boolean moves(@Nullable Object[] before, @Nullable Object[] after) {
    for (int index : movable) {
      if (!Objects.equals(before[index], after[index])) {
        return true;
      }
    }
    return false;
  }

  void writeLive(@Nullable Object[] row, Op operation, long high, long low, Bytes[] runs) {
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
      Slice untouched,
      @Nullable Object[] previous,
      Op operation,
      Version version,
      Bytes[] runs) {
    fields.writePartial(row, runs);
    writeMarks(operation, false, version.high(), version.low(), runs);
    writeUntouched(untouched, previous, runs);
  }

  private void writeUntouched(
      Slice untouched, @Nullable Object @Nullable [] previous, Bytes[] runs) {
    if (untouchedRun != ABSENT) {
      previousKey.writePartial(previous, runs);
      runs[untouchedRun].putString(untouched);
    }
  }

  void writeDeleted(@Nullable Object[] row, long high, long low, Bytes[] runs) {
    if (signRun != ABSENT) {
      fields.write(row, runs);
    } else {
      fields.writeDeleted(row, storage.mode() == Mode.LOG, runs);
    }
    writeMarks(Op.DELETE, true, high, low, runs);
    writeUntouched(WHOLE, null, runs);
  }

  private void writeMarks(Op operation, boolean deleted, long high, long low, Bytes[] runs) {
    if (versionRun != ABSENT && storage.versioning() == Versioning.FULL) {
      runs[versionRun].putLong(low);
      runs[versionRun].putLong(high);
    } else if (versionRun != ABSENT) {
      runs[versionRun].putLong(Versioning.shorten(new Version(high, low)));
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

  /** The values that place a row, as a Native block of their own. */
  Slice placeOf(@Nullable Object[] row) {
    Bytes[] runs = placeFormat.newRuns();
    place.writeDeleted(row, false, runs);
    var block = new ByteArrayOutputStream();
    try {
      placeFormat.write(runs, 1, block);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Slice.of(block.toByteArray());
  }
}
