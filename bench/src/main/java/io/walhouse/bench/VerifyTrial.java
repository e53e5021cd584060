package io.walhouse.bench;

import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Times the first copy of a table, and then {@code walhouse verify} on it, each from its launch.
 *
 * @param copyRate rows a second, as is {@code verifyRate}
 */
record VerifyTrial(long rows, double copyRate, double verifyRate) {
  private static final Duration TIMEOUT = Duration.ofHours(1);

  static VerifyTrial run(Shape shape, long rows, List<String> jarFlags) {
    try (var postgres = PostgresServer.start(Map.of("max_wal_size", "100GB"));
        var clickHouse = ClickHouseServer.start()) {
      var arena =
          new Arena(
              shape,
              Load.COPY,
              rows,
              postgres.createDatabase(),
              clickHouse.createDatabase(),
              jarFlags);
      shape.create(arena.source());
      Load.COPY.write(arena.source(), rows);
      arena.source().execute("VACUUM ANALYZE", "CHECKPOINT");
      var environment = WalhouseProcess.environment(arena.source(), arena.target());
      Destination destination = new WalhousePipeline(arena).destination();

      long launch = System.nanoTime();
      try (var run = WalhouseProcess.start(null, environment, jarFlags, "run")) {
        Waits.await("the copy")
            .atMost(TIMEOUT)
            .failFast(run::assertAlive)
            .until(destination::hasEnd);
        double copyRate = rate(rows, launch);
        try (var wait = WalhouseProcess.start(environment, "backfill", "--wait")) {
          wait.awaitExit();
        }
        launch = System.nanoTime();
        try (var verify = WalhouseProcess.start(null, environment, jarFlags, "verify", "--json")) {
          Waits.await("verify").atMost(TIMEOUT).until(() -> !verify.isAlive());
          double verifyRate = rate(rows, launch);
          if (verify.awaitExit() != 0 || !verify.output().contains("\"rows\":" + rows + ",")) {
            throw new IllegalStateException(
                "Verify did not find " + rows + " equal rows:\n" + verify.output());
          }
          return new VerifyTrial(rows, copyRate, verifyRate);
        }
      }
    }
  }

  String format() {
    return String.format(
        Locale.ROOT,
        "verify: %,d rows at %,.0f/s, %.2f times the first copy's %,.0f/s, both from the launch",
        rows,
        verifyRate,
        verifyRate / copyRate,
        copyRate);
  }

  private static double rate(long rows, long launch) {
    return rows * 1e9 / (System.nanoTime() - launch);
  }
}
