package io.walhouse.source.backfill;

import io.walhouse.contract.ByteSlice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a reader hands to the polling thread. */
sealed interface ChunkDelivery {
  BackfillChunk chunk();

  /**
   * Rows as Postgres sent them. They are decoded where they are used, so that the values stay in
   * the CPU cache.
   */
  record Page(BackfillChunk chunk, List<ByteSlice> rows, int bytes, int reservedBytes)
      implements ChunkDelivery {}

  /** The last delivery of a chunk. {@code failure} is null if all its rows were delivered. */
  record End(BackfillChunk chunk, @Nullable Throwable failure) implements ChunkDelivery {}
}
