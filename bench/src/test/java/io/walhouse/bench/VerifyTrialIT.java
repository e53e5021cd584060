package io.walhouse.bench;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class VerifyTrialIT {
  /** The trial throws unless verify has compared every row. */
  @Test
  void measuresASmallTable() {
    assertThat(VerifyTrial.run(new Work(new Shape("orders"), Load.COPY, 4_000)).format())
        .startsWith("verify: 4,000 rows at ");
  }
}
