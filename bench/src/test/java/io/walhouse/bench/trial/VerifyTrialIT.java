package io.walhouse.bench.trial;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.bench.workload.TableShape;
import io.walhouse.bench.workload.Workload;
import io.walhouse.bench.workload.WritePattern;
import org.junit.jupiter.api.Test;

class VerifyTrialIT {
  /** The trial throws unless verify has compared every row. */
  @Test
  void measuresASmallTable() {
    assertThat(
            VerifyTrial.run(new Workload(new TableShape("orders"), WritePattern.COPY, 4_000))
                .format())
        .startsWith("verify: 4,000 rows at ");
  }
}
