package io.walhouse.sink.write;

import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Work for one destination. It is run until it succeeds, so running it twice must be harmless. */
interface TableOperation {
  void run();

  /** What it counts for in the buffer. */
  long bytes();

  /** The offsets that wait for it. */
  Collection<OffsetTracker.Hold> holds();

  /** The shape of its changes. Null for work that no record asked for. */
  default @Nullable Shape shape() {
    return null;
  }

  /** The version of its last row. */
  default RowVersion lastVersion() {
    return RowVersion.ZERO;
  }

  /**
   * Whether its records belong to another task now. That one does the work again, and may be so far
   * ahead that this operation would undo a later one.
   */
  default boolean isRevoked() {
    return !holds().isEmpty() && holds().stream().noneMatch(OffsetTracker.Hold::isNeeded);
  }

  /**
   * Work that is not an insert. It counts with a nominal size in the buffer, so that it cannot pile
   * up either.
   */
  record Control(
      Runnable action, boolean prepares, @Nullable Shape shape, List<OffsetTracker.Hold> holds)
      implements TableOperation {
    @Override
    public void run() {
      action.run();
    }

    @Override
    public long bytes() {
      return 1024;
    }
  }
}
