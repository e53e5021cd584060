package io.walhouse.contract.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PollingTest {
  private final Polling polling = Polling.every(Duration.ofMillis(2));
  private final AtomicInteger asked = new AtomicInteger();

  @Test
  void returnsTheFirstAnswer() throws InterruptedException {
    assertThat(polling.untilPresent(() -> Optional.of(asked.incrementAndGet()).filter(n -> n >= 4)))
        .contains(4);
  }

  @Test
  void asksOnceEvenWithNoTimeLeft() throws InterruptedException {
    assertThat(polling.atMost(Duration.ZERO).until(() -> asked.incrementAndGet() < 0)).isFalse();
    assertThat(asked).hasValue(1);
  }

  @Test
  void anInterruptEndsTheWaitAndStaysSet() {
    Thread.currentThread().interrupt();
    assertThat(polling.untilOrInterrupted(() -> false)).isFalse();
    assertThat(Thread.interrupted()).isTrue();
  }
}
