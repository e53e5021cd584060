package io.walhouse.sink.encode;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Verbatim;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.history.HistoryInsert;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.VersionKind;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one insert, in ClickHouse's Native format, and the rows to erase after it from a
 * table that has no tombstones. It holds bytes, and none of the changes. Not thread-safe.
 */
public final class NativeBlock {
  private final RowFormat format;
  private final TableMode mode;
  private final TableLayout.Removal removal;
  private final boolean keepsDeleted;
  private final boolean uniqueVersions;
  private final ChunkedBuffer[] runs;
  private final Set<ByteSlice> erasures = new LinkedHashSet<>();
  private final @Nullable PreviousVersions previous;
  private final Set<TableLayout.Field> lacking = new LinkedHashSet<>();
  private int rows;
  private long runBytes;
  private long erasureBytes;

  public NativeBlock(RowFormat format) {
    this.format = format;
    TableLayout layout = format.layout();
    mode = layout.metadata().mode();
    removal = layout.removal();
    keepsDeleted = layout.shape().route().keepDeleted();
    uniqueVersions = layout.metadata().versionKind() == VersionKind.FULL;
    runs = format.columns().newRuns();
    previous = format.use() == RowFormat.Use.HISTORY ? new PreviousVersions(layout.shape()) : null;
  }

  /** Adds all of a change, or throws, such as a {@link BadValueException}, and adds none of it. */
  public void add(Change change, RowVersion version) {
    try {
      rows +=
          previous != null
              ? writeHistory(previous, change, version)
              : change.op() == Op.INCLUDED
                  ? undo(change, version)
                  : write(change, version.high(), version.low());
    } catch (RuntimeException | Error e) {
      Arrays.stream(runs).forEach(ChunkedBuffer::rollBack);
      throw e;
    }
    long size = 0;
    for (ChunkedBuffer run : runs) {
      size += run.commit();
    }
    // A history block also keeps its rows, and the messages that they point into.
    runBytes = previous == null ? size : 3 * size + 256L * rows;
  }

  /** Writes the opposite of a change, for a staging table, whose rows have signs. */
  private int undo(Change change, RowVersion version) {
    int count = 0;
    if (change.logged() != null) {
      format.writeDeleted(change.logged(), version.high(), version.low(), runs);
      count++;
    }
    if (change.before() != null) {
      format.writeLive(change.before(), Op.READ, version.high(), version.low(), runs);
      count++;
    }
    return count;
  }

  /**
   * Writes the row as the change left it. The source may also have sent a newer one that it read
   * from the table.
   */
  private int writeHistory(PreviousVersions earlier, Change change, RowVersion version) {
    @Nullable Object[] logged = change.logged();
    if (logged == null || (format.layout().awaitsBackfill() && agrees(logged, change.after()))) {
      int count = write(change, version.high(), version.low());
      if (change.after() != null) {
        earlier.remember(new PreviousVersions.Row(change.after(), change.after()));
      }
      return count;
    }
    PreviousVersions.Row row = earlier.complete(logged, change.before());
    List<TableLayout.Field> fields = format.layout().fields();
    List<TableLayout.Field> untouched =
        fields.stream()
            .filter(field -> Verbatim.UNTOUCHED.equals(row.values()[field.index()]))
            .toList();
    Op op = change.loggedOp();
    int count = 1;
    if (untouched.isEmpty()) {
      count = write(change.asLogged(row.values()), version.high(), version.low());
    } else {
      String flags =
          fields.stream().map(field -> untouched.contains(field) ? "1" : "0").collect(joining());
      format.writePartial(row.values(), ByteSlice.of(flags), row.stored(), op, version, runs);
      if (change.after() != null) {
        format.writePartial(
            change.after(), ByteSlice.of(HistoryInsert.STAND_IN), row.stored(), op, version, runs);
        count++;
      }
      lacking.addAll(untouched);
    }
    earlier.remember(row);
    return count;
  }

  /**
   * Whether the row that the source read from the table has the same values as the change, as far
   * as the WAL has them.
   */
  private boolean agrees(@Nullable Object[] logged, @Nullable Object @Nullable [] found) {
    return found != null
        && IntStream.range(0, logged.length)
            .allMatch(
                i -> Verbatim.UNTOUCHED.equals(logged[i]) || Objects.equals(logged[i], found[i]));
  }

  /** The fields that some row must take from a version that ClickHouse has. */
  public Set<TableLayout.Field> lacking() {
    return lacking;
  }

  private int write(Change change, long high, long low) {
    @Nullable Object[] row = change.row();
    if (change.op() == Op.DELETE) {
      return keepsDeleted ? 0 : remove(row, high, low);
    }
    @Nullable Object[] before = change.op() == Op.UPDATE ? change.before() : null;
    boolean leaves = before != null && (mode == TableMode.DELTAS || format.moves(before, row));
    int count = 1;
    if (before != null && leaves && removal == TableLayout.Removal.TOMBSTONE) {
      // The two rows may be in different partitions, where only the version orders them.
      boolean lower = mode == TableMode.CURRENT && uniqueVersions && low != 0;
      count += remove(before, high, lower ? low - 1 : low);
    }
    format.writeLive(row, change.op(), high, low, runs);
    if (before != null && leaves && removal == TableLayout.Removal.ERASE) {
      count += remove(before, high, low);
    }
    if (!erasures.isEmpty()) {
      erasures.remove(format.placeOf(row));
    }
    return count;
  }

  private int remove(@Nullable Object[] row, long high, long low) {
    if (removal == TableLayout.Removal.TOMBSTONE) {
      format.writeDeleted(row, high, low, runs);
      return 1;
    }
    if (removal == TableLayout.Removal.ERASE) {
      ByteSlice place = format.placeOf(row);
      erasures.add(place);
      // On the heap and in SQL a key takes several times its size.
      erasureBytes += 4L * place.length() + 128;
    }
    return 0;
  }

  public RowFormat format() {
    return format;
  }

  public int rows() {
    return rows;
  }

  public long bytes() {
    return runBytes + erasureBytes;
  }

  /** About what a block takes on the heap beside its bytes, which counts when blocks are small. */
  public long overhead() {
    return 256L * runs.length;
  }

  /** With their types. */
  public Map<String, String> columns() {
    return format.columns().columns();
  }

  /**
   * Native blocks of {@link TableLayout#place}, for the rows whose last change here removed them.
   */
  public Collection<ByteSlice> erasures() {
    return erasures;
  }

  /** Call once the rows are in ClickHouse, and no attempt can still be sending them. */
  public void recycle() {
    Arrays.stream(runs).forEach(ChunkedBuffer::recycle);
  }

  public void writeTo(OutputStream out) throws IOException {
    format.columns().write(runs, rows, out);
  }
}
