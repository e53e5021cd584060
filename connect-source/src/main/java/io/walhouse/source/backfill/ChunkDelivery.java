package io.walhouse.source.backfill;

import io.walhouse.contract.ByteSlice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a reader hands to the polling thread. */
sealed interface ChunkDelivery {
  ChunkReader chunk();

  /**
   * Rows as Postgres sent them. They are decoded where they are used, so that the values stay in
   * the cache.
   */
  record Page(ChunkReader chunk, List<ByteSlice> rows, int bytes) implements ChunkDelivery {}

  /** The chunk's last word. {@code failure} is null if all its rows were delivered. */
  record End(ChunkReader chunk, @Nullable Throwable failure) implements ChunkDelivery {}
}
