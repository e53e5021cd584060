package io.walhouse.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class VerifyTrialIT {
  /** The trial throws unless verify has compared every row. */
  @Test
  void measuresASmallTable() {
    assertThat(VerifyTrial.run(new Shape("orders"), 4_000, List.of()).format())
        .startsWith("verify: 4,000 rows at ");
  }
}
