package io.walhouse.bench.trial;

import io.walhouse.bench.pipeline.MeasuredPipeline;
import io.walhouse.bench.pipeline.ProgressProbe;
import io.walhouse.bench.pipeline.WalhousePipeline;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.bench.workload.Workload;
import io.walhouse.testkit.Waits;
import java.util.Locale;

/**
 * Times the first copy of a table, and then {@code walhouse verify} on it, each from its launch.
 *
 * @param copyRate rows a second, as is {@code verifyRate}
 */
public record VerifyTrial(long rows, double copyRate, double verifyRate) {
  public static VerifyTrial run(Workload workload) {
    long rows = workload.size();
    try (var databases = TrialDatabases.open(workload);
        var pipeline = new WalhousePipeline(databases)) {
      databases.fill();
      ProgressProbe probe = pipeline.progressProbe(databases);

      long launch = System.nanoTime();
      try (var run = pipeline.start("run")) {
        Waits.await("the copy")
            .atMost(MeasuredPipeline.TIMEOUT)
            .failFast(run::assertAlive)
            .until(probe::hasEnd);
        double copyRate = rate(rows, launch);
        pipeline.awaitBackfills();
        return new VerifyTrial(rows, copyRate, rows / verifySeconds(pipeline, rows));
      }
    }
  }

  /** Throws unless it finds that many equal rows. */
  static double verifySeconds(WalhousePipeline pipeline, long rows) {
    long launch = System.nanoTime();
    try (var verify = pipeline.start("verify", "--json")) {
      int exit = verify.awaitExit(MeasuredPipeline.TIMEOUT);
      double seconds = (System.nanoTime() - launch) / 1e9;
      if (exit != 0 || !verify.output().contains("\"rows\":" + rows + ",")) {
        throw new IllegalStateException(
            "Verify did not find " + rows + " equal rows:\n" + verify.output());
      }
      return seconds;
    }
  }

  public String format() {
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
