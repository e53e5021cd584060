package io.walhouse.source.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class ChunkSizerTest {
  @Property(seed = "1", tries = 200)
  void theSizeSettlesAtTheTighterOfTheTwoTargets(
      @ForAll @LongRange(min = 1, max = 100_000_000) long rowBytes,
      @ForAll @LongRange(min = 100, max = 2_000_000_000) long rowNanos) {
    var sizer = new ChunkSizer();
    for (int chunk = 0; chunk < 10; chunk++) {
      long rows = sizer.rows();
      sizer.adapt(rows, rows * rowBytes, rows * rowNanos);
      assertThat((long) sizer.rows()).isBetween(1L, rows * ChunkSizer.MAX_GROWTH);
    }
    long best =
        Math.max(
            1, Math.min(ChunkSizer.TARGET_BYTES / rowBytes, ChunkSizer.TARGET_NANOS / rowNanos));
    assertThat((long) sizer.rows()).isBetween(best - 1, best);
  }

  @Test
  void aChunkNeverShrinksToNothing() {
    var sizer = new ChunkSizer();
    sizer.adapt(0, 0, 1);
    sizer.halve();
    assertThat(sizer.rows()).isOne();
  }
}
