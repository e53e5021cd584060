package io.walhouse.sink.encode;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Slice;
import io.walhouse.contract.Version;
import io.walhouse.sink.table.Layout;
import io.walhouse.sink.table.Mode;
import io.walhouse.sink.table.Versioning;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one insert, in ClickHouse's Native format, and the rows to erase after it from a
 * table that has no tombstones. It holds bytes, and none of the changes. Not thread-safe.
 */
public final class Block {
  private final RowFormat format;
  private final Mode mode;
  private final Layout.Removal removal;
  private final boolean keepsDeleted;
  private final boolean uniqueVersions;
  private final Bytes[] runs;
  private final Set<Slice> erasures = new LinkedHashSet<>();
  private int rows;
  private long runBytes;
  private long erasureBytes;

  public Block(RowFormat format) {
    this.format = format;
    Layout layout = format.layout();
    mode = layout.storage().mode();
    removal = layout.removal();
    keepsDeleted = layout.shape().route().keepDeleted();
    uniqueVersions = layout.storage().versioning() == Versioning.FULL;
    runs = format.columns().newRuns();
  }

  /** Adds all of a change, or throws, such as a {@link BadValue}, and adds none of it. */
  public void add(Change change, Version version) {
    try {
      rows += write(change, version.high(), version.low());
    } catch (RuntimeException | Error e) {
      Arrays.stream(runs).forEach(Bytes::rollBack);
      throw e;
    }
    long size = 0;
    for (Bytes run : runs) {
      size += run.commit();
    }
    runBytes = size;
  }

  private int write(Change change, long high, long low) {
    @Nullable Object[] row = change.row();
    if (change.op() == Op.DELETE) {
      return keepsDeleted ? 0 : remove(row, high, low);
    }
    @Nullable Object[] before = change.before();
    boolean leaves = before != null && (mode == Mode.DELTAS || format.moves(before, row));
    int count = 1;
    if (before != null && leaves && removal == Layout.Removal.TOMBSTONE) {
      // The two rows may meet across partitions, where nothing but the version orders them.
      boolean lower = mode == Mode.CURRENT && uniqueVersions && low != 0;
      count += remove(before, high, lower ? low - 1 : low);
    }
    format.writeLive(row, change.op(), high, low, runs);
    if (before != null && leaves && removal == Layout.Removal.ERASE) {
      count += remove(before, high, low);
    }
    if (!erasures.isEmpty()) {
      erasures.remove(format.placeOf(row));
    }
    return count;
  }

  private int remove(@Nullable Object[] row, long high, long low) {
    if (removal == Layout.Removal.TOMBSTONE) {
      format.writeDeleted(row, high, low, runs);
      return 1;
    }
    if (removal == Layout.Removal.ERASE) {
      Slice place = format.placeOf(row);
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

  public List<String> columns() {
    return format.columns().names();
  }

  /** Native blocks of {@link Layout#place}, for the rows whose last change here removed them. */
  public Collection<Slice> erasures() {
    return erasures;
  }

  /** Call once the rows are in ClickHouse, and no attempt can still be sending them. */
  public void recycle() {
    Arrays.stream(runs).forEach(Bytes::recycle);
  }

  public void writeTo(OutputStream out) throws IOException {
    format.columns().write(runs, rows, out);
  }
}
