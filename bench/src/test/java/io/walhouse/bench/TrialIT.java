package io.walhouse.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keeps every contender working. A trial throws if its result is wrong. */
class TrialIT {
  @ParameterizedTest
  @CsvSource({
    "WALHOUSE, OLTP",
    "WALHOUSE, COPY",
    "MATERIALIZED, OLTP",
    "DEBEZIUM, BULK",
    "KAFKA, OLTP",
    "KAFKA_ENGINE, OLTP",
    "INSERT_SELECT, COPY"
  })
  void measuresASmallLoad(Contender contender, Load load) {
    Measurement trial = Trial.run(contender, new Shape("orders"), load, 4_000, List.of());

    assertThat(4_000 / trial.overallRate()).isGreaterThanOrEqualTo(trial.startUp());
    assertThat(trial.cpu().clickHouse() + trial.cpu().source()).isPositive();
  }
}
