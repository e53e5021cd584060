package io.walhouse.sink.write;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlushPolicyTest {
  private final FlushPolicy flushPolicy = new FlushPolicy(250_000, 32 << 20, 20, 1000, 5000);

  @ParameterizedTest
  @CsvSource({
    // rows, age, busy tables, since the last insert, since the first row, wait
    "1, 3, 1, 60000, 0, 0",
    "1, 3, 1, 5, 0, 15",
    "1, 3, 500, 60000, 0, 0",
    "200000, 3, 1, 0, 0, 1000",
    "1, 20000, 1, 0, 0, 2000",
    "1, 9000000, 1, 0, 0, 5000",
    "1, -20000, 1, 0, 0, 20",
    "1, 20000, 1, 60000, 0, 0",
    "1, 20000, 500, 60000, 100, 1900"
  })
  void onlyLoadAndBacklogsWait(
      long rows, long age, int tables, long sinceInsert, long sinceRow, long wait) {
    var waiting = new FlushPolicy.Waiting(rows, 200 * rows, age, 32 << 20, sinceInsert, sinceRow);

    assertThat(flushPolicy.millisUntilDue(waiting, tables, false)).isEqualTo(wait);
    assertThat(flushPolicy.millisUntilDue(waiting, tables, true))
        .isEqualTo(Math.max(0, 20 - sinceInsert));
  }

  @Test
  void fewLargeRowsAreALoadToo() {
    var wide = new FlushPolicy.Waiting(1000, 256 * 50_000, 3, 256 * 50_000, 0, 0);

    assertThat(flushPolicy.millisUntilDue(wide, 1, false)).isEqualTo(500);
  }

  @Test
  void aSlowClockAtTheSourceDoesNotDelayLightTraffic() {
    var twentyRows = new FlushPolicy.Waiting(20, 10_000, 60_000, 10_000, 20, 20);

    assertThat(flushPolicy.millisUntilDue(twentyRows, 1, false)).isZero();
  }
}
