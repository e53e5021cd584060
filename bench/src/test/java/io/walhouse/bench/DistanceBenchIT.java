package io.walhouse.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.bench.trial.DistanceTrial;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class DistanceBenchIT {
  /** A trial throws if its result is wrong. */
  @Test
  void measuresASmallTableInAFarPostgres() {
    var bench = new DistanceBench();
    bench.roundTrip = 20;
    bench.rows = 20_000;
    bench.changes = 10_000;
    bench.far = List.of(DistanceTrial.Far.POSTGRES);
    assertThat(bench.measure().lines().skip(2))
        .hasSize(DistanceTrial.Step.values().length)
        .allMatch(row -> row.matches("\\|[^|]+(\\| +[\\d.]+ ){3}(\\| +- ){2}\\|"));
  }
}
