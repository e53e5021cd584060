package io.walhouse.source.backfill;

import io.walhouse.contract.Slice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a reader hands to the polling thread. */
sealed interface Delivery {
  Chunk chunk();

  /**
   * Rows as Postgres sent them. They are decoded where they are used, so that the values stay in
   * the cache.
   */
  record Page(Chunk chunk, List<Slice> rows, int bytes) implements Delivery {}

  /** The chunk's last word. {@code failure} is null if all its rows were delivered. */
  record End(Chunk chunk, @Nullable Throwable failure) implements Delivery {}
}
