package io.walhouse.source.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class ChunkSizerTest {
  private static long settle(long rowBytes, long rowNanos, long fixedNanos) {
    var sizer = new ChunkSizer();
    for (int chunk = 0; chunk < 10; chunk++) {
      long rows = sizer.rows();
      sizer.adapt(rows, rows * rowBytes, fixedNanos, rows * rowNanos);
      assertThat((long) sizer.rows()).isBetween(1L, rows * ChunkSizer.MAX_GROWTH);
    }
    return sizer.rows();
  }

  @Property(seed = "1", tries = 200)
  void theSizeSettlesAtTheTighterOfTheTwoTargets(
      @ForAll @LongRange(min = 1, max = 100_000_000) long rowBytes,
      @ForAll @LongRange(min = 100, max = 2_000_000_000) long rowNanos) {
    long best =
        Math.max(
            1, Math.min(ChunkSizer.TARGET_BYTES / rowBytes, ChunkSizer.TARGET_NANOS / rowNanos));
    assertThat(settle(rowBytes, rowNanos, 0)).isBetween(best - 1, best);
  }

  @Property(seed = "1", tries = 200)
  void aFixedCostNeverShrinksChunksAndStretchesThemWithinALimit(
      @ForAll @LongRange(min = 1, max = 100_000) long rowBytes,
      @ForAll @LongRange(min = 100, max = 100_000_000) long rowNanos,
      @ForAll @LongRange(max = 60_000_000_000L) long fixedNanos) {
    long local = settle(rowBytes, rowNanos, 0);
    assertThat(settle(rowBytes, rowNanos, fixedNanos))
        .isBetween(local - 1, (local + 2) * ChunkSizer.MAX_STRETCH);
  }

  @Test
  void aChunkNeverShrinksToNothing() {
    var sizer = new ChunkSizer();
    sizer.adapt(1, Integer.MAX_VALUE, 0, 1);
    sizer.halve();
    assertThat(sizer.rows()).isOne();
  }
}
