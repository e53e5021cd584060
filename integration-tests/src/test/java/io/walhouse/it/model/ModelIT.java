package io.walhouse.it.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The model is Postgres itself: whatever happens, ClickHouse must come to hold the same values. */
class ModelIT {
  private static final long SEED = Long.getLong("walhouse.model.seed", 1);
  private static final int MINUTES = Integer.getInteger("walhouse.model.minutes", 0);
  private static final int KILLS = Integer.getInteger("walhouse.model.kills", 8);
  private static final Bug BUG = Bug.valueOf(System.getProperty("walhouse.model.bug", "NONE"));
  private static final int FAULTS_PER_COMPARISON = 9;

  @Test
  void endsEqualToPostgresAfterAnyHistory() throws IOException {
    Path log = Files.createDirectories(Path.of("target")).resolve("model-" + SEED + ".log");
    try (var postgres = PostgresServer.start(Map.of("deadlock_timeout", "100ms"));
        var clickHouse = ClickHouseServer.start();
        var out = new PrintWriter(Files.newBufferedWriter(log, UTF_8), true);
        var run = new Run(postgres.createDatabase(), clickHouse.createDatabase(), SEED, BUG, out)) {
      Instant end = Instant.now().plusSeconds(60L * MINUTES);
      Counts counts = run.counts();
      try {
        run.begin();
        for (int faults = 1; counts.of("kills") < KILLS || Instant.now().isBefore(end); faults++) {
          run.strike();
          if (faults % FAULTS_PER_COMPARISON == 0) {
            run.compare();
          }
        }
        run.compare();
      } finally {
        System.out.printf(
            "Model, seed %d: %d kills, %s. Log: %s%n", SEED, counts.of("kills"), counts, log);
      }
      assertThat(counts.of("commits")).isPositive();
    }
  }
}
