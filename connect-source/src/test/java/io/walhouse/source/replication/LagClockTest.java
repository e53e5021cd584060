package io.walhouse.source.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.source.api.ReplicationLag;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LagClockTest {
  private static final long SECOND = 1_000_000_000;

  private final LagClock clock = new LagClock();

  @Test
  void isUnknownAtFirstAndZeroWhileIdle() {
    assertThat(clock.lag(0, 100)).isNull();
    for (int time = 0; time <= 600; time += 2) {
      clock.observe(time * SECOND, 100, 100);
    }
    assertThat(seconds(601, 100)).isZero();
  }

  @Test
  void growsWhileOneChangeIsStuck() {
    clock.observe(0, 100, 100);
    for (int time = 2; time <= 60; time += 2) {
      clock.observe(time * SECOND, 200, 100);
    }
    assertThat(seconds(61, 100)).isEqualTo(59);
    assertThat(seconds(61, 200)).isZero();
  }

  @Test
  void countsTheTimeInWhichTheServerWasNotSeen() {
    clock.observe(0, 100, 100);
    assertThat(seconds(50, 100)).isEqualTo(50);
    clock.observe(60 * SECOND, 900, 100);
    assertThat(seconds(61, 500)).isEqualTo(61);
    assertThat(seconds(61, 900)).isZero();
  }

  @Test
  void saysWhenTheBacklogIsOlderThanItsFirstLook() {
    clock.observe(0, 500, 100);
    clock.observe(2 * SECOND, 600, 100);
    assertThat(clock.lag(3 * SECOND, 499))
        .isEqualTo(new ReplicationLag(Duration.ofSeconds(3), true));
    assertThat(clock.lag(3 * SECOND, 500))
        .isEqualTo(new ReplicationLag(Duration.ofSeconds(1), false));
  }

  @Test
  void followsTheDrainingOfADaysBacklogInLittleMemory() {
    int day = 86_400;
    for (int time = 0; time <= day; time += 2) {
      clock.observe(time * SECOND, time + 1, 0);
    }
    assertThat(clock.size()).isLessThan(2_000);
    assertThat(seconds(day, 0)).isEqualTo(day);
    assertThat(seconds(day, day / 2)).isBetween(43_200L, 43_400L);
  }

  @Test
  void forgetsWalThatAPromotedServerNeverHad() {
    clock.observe(0, 900, 100);
    clock.observe(2 * SECOND, 300, 100);
    assertThat(seconds(3, 300)).isZero();
  }

  private long seconds(long now, long delivered) {
    return clock.lag(now * SECOND, delivered).age().toSeconds();
  }
}
