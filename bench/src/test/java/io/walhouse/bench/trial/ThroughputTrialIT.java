package io.walhouse.bench.trial;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.bench.pipeline.PipelineKind;
import io.walhouse.bench.workload.MapperVariant;
import io.walhouse.bench.workload.TableShape;
import io.walhouse.bench.workload.Workload;
import io.walhouse.bench.workload.WritePattern;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keeps every pipeline working. A trial throws if its result is wrong. */
class ThroughputTrialIT {
  @Tag("long")
  @ParameterizedTest
  @CsvSource({"DEBEZIUM, BULK", "KAFKA, OLTP", "KAFKA_ENGINE, OLTP"})
  void measuresASmallLoadWithKafkasClasses(PipelineKind kind, WritePattern pattern) {
    measuresASmallLoad(kind, pattern);
  }

  @ParameterizedTest
  @CsvSource({"WALHOUSE, OLTP", "BACKFILL, COPY", "MATERIALIZED, OLTP", "INSERT_SELECT, COPY"})
  void measuresASmallLoad(PipelineKind kind, WritePattern pattern) {
    List<Measurement> trials = new ArrayList<>();
    ThroughputTrial.run(
        List.of(kind),
        new Workload(new TableShape("orders"), pattern, 4_000, MapperVariant.NONE, List.of(), true),
        (same, result) -> trials.add(result));
    Measurement trial = trials.get(0);

    assertThat(4_000 / trial.overallRate()).isGreaterThanOrEqualTo(trial.startUp());
    assertThat(trial.cpu().clickHouse() + trial.cpu().source()).isPositive();
  }

  @Test
  void measuresLatencyAtASteadyRate() {
    List<SteadyTrial.Period> periods = new ArrayList<>();
    SteadyTrial.run(
        PipelineKind.WALHOUSE, 100, Duration.ofMillis(10), Duration.ofSeconds(2), 1, periods::add);

    assertThat(periods).hasSize(2);
    assertThat(periods.get(1).latencies()).isEmpty();
    assertThat(periods.get(0).latencies())
        .isNotEmpty()
        .hasSizeLessThanOrEqualTo(200)
        .allMatch(nanos -> nanos > 0);
    assertThat(periods.get(0).ownMemory()).isPositive();
  }

  @Test
  void everyShapeTakesChangesAndASentinel() {
    try (var postgres = PostgresServer.start()) {
      for (String name :
          "orders narrow wide texts nested uuids composite toasted many".split(" ", -1)) {
        PostgresDatabase source = postgres.createDatabase();
        var shape = new TableShape(name);
        shape.create(source);
        WritePattern.OLTP.write(source, WritePattern.STEP);
        shape.addSentinel(source);
        assertThat(
                source.number("SELECT count(*) FROM " + name + " WHERE " + shape.sentinel(source)))
            .as(name)
            .isOne();
      }
    }
  }
}
