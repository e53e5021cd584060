package io.walhouse.bench.nats;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A trial throws if a payload is missing or wrong. */
class NatsTrialIT {
  @ParameterizedTest
  @CsvSource({"WALHOUSE, CORE", "PLAIN, JETSTREAM"})
  void measuresASmallLoad(NatsTrial.Subscriber subscriber, NatsTrial.Load load) {
    assertThat(NatsTrial.run(subscriber, load, 15_000, List.of()).cpu().clickHouse()).isPositive();
  }
}
