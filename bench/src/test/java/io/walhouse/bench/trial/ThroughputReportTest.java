package io.walhouse.bench.trial;

import static java.lang.Double.NaN;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.bench.pipeline.PipelineKind;
import io.walhouse.bench.workload.TableShape;
import io.walhouse.bench.workload.Workload;
import io.walhouse.bench.workload.WritePattern;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ThroughputReportTest {
  @Test
  void showsMediansAndTheirRatiosToTheReference() {
    var trials =
        Map.of(
            PipelineKind.WALHOUSE, List.of(trial(9000, 5), trial(1000, 5), trial(3000, 5)),
            PipelineKind.MATERIALIZED, List.of(trial(1000, NaN), trial(2000, NaN)));

    assertThat(
            new ThroughputReport(
                    new Workload(new TableShape("orders"), WritePattern.BULK, 1000), trials)
                .format()
                .replace(" ", "")
                .lines())
        .contains(
            "|Walhouse|1.50|3,000|2.00|1,500|2.00|5.0|2.0|3.0|5|700|",
            "|MaterializedPostgreSQL|1.50|1,500|1.00|750|1.00|-|2.0|3.0|-|700|");
  }

  private static Measurement trial(double rate, double own) {
    return new Measurement(1.5, rate, rate / 2, new Measurement.Cpu(own, 2, 3), own, 700);
  }
}
