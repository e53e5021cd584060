package io.walhouse.source.backfill;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a reader hands to the polling thread. */
sealed interface Delivery {
  Chunk chunk();

  /** Lines of COPY. They are decoded where they are used, so that the values stay in the cache. */
  record Page(Chunk chunk, List<byte[]> lines, int bytes) implements Delivery {}

  /** The chunk's last word. {@code failure} is null if all its rows were delivered. */
  record End(Chunk chunk, @Nullable Throwable failure) implements Delivery {}
}
