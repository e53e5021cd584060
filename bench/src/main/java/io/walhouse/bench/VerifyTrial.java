package io.walhouse.bench;

import io.walhouse.testkit.Waits;
import java.util.Locale;

/**
 * Times the first copy of a table, and then {@code walhouse verify} on it, each from its launch.
 *
 * @param copyRate rows a second, as is {@code verifyRate}
 */
record VerifyTrial(long rows, double copyRate, double verifyRate) {
  static VerifyTrial run(Work work) {
    long rows = work.size();
    try (var arena = Arena.open(work);
        var pipeline = new WalhousePipeline(arena)) {
      arena.fill();
      Destination destination = pipeline.destination(arena);

      long launch = System.nanoTime();
      try (var run = pipeline.start("run")) {
        Waits.await("the copy")
            .atMost(Pipeline.TIMEOUT)
            .failFast(run::assertAlive)
            .until(destination::hasEnd);
        double copyRate = rate(rows, launch);
        pipeline.awaitBackfills();
        launch = System.nanoTime();
        try (var verify = pipeline.start("verify", "--json")) {
          int exit = verify.awaitExit(Pipeline.TIMEOUT);
          double verifyRate = rate(rows, launch);
          if (exit != 0 || !verify.output().contains("\"rows\":" + rows + ",")) {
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
