package io.walhouse.source.backfill;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a reader hands to the polling thread. */
sealed interface Delivery {
  Chunk chunk();

  record Page(Chunk chunk, List<@Nullable Object[]> rows, int bytes) implements Delivery {}

  /** The chunk's last word. {@code failure} is null if all its rows were delivered. */
  record End(Chunk chunk, @Nullable Throwable failure) implements Delivery {}
}
