package io.walhouse.diagnostics.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.JobStatus;
import io.walhouse.source.api.StateReport;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Repairs rows through the pipeline's own backfill, whose rows take the stream's position.
 *
 * <ol>
 *   <li>Backfill the keys. Nothing is removed until that has shown that the pipeline runs
 *       backfills.
 *   <li>Remove rows whose versions are higher than the backfill's: those with a version from the
 *       future, or all of the keys where the table's versions are not Walhouse's. If there were
 *       any, backfill the keys again, in case a concurrent write was removed too.
 *   <li>Remove the keys' rows from before the difference was proved, which removes the stale rows.
 *       A concurrent write has a later version, and stays.
 * </ol>
 */
final class RowRepair {
  private static final int KEY_BYTES_IN_A_JOB = 100_000;
  private static final Polling POLLING = Polling.every(Duration.ofMillis(100));

  private final TablePair pair;
  private final CatchUpWaiter catchUp;
  private final VerifiedPipeline pipeline;
  private final StoredVersions versions;

  RowRepair(TablePair pair, CatchUpWaiter catchUp) {
    this.pair = pair;
    this.catchUp = catchUp;
    pipeline = catchUp.pipeline();
    versions = new StoredVersions(pipeline.clickHouse(), pair.layout());
  }

  /**
   * {@code whole} says that there are more differences than these, so the whole table is
   * backfilled.
   */
  void run(List<Difference> differences, boolean whole) throws InterruptedException {
    boolean keyless = pair.source().table().isKeyless();
    if (keyless && pair.keepsRows()) {
      throw new ActionableException(
          pair.layout().table().name()
              + " keeps old rows and its source has no key, so a backfill would add every row again.",
          "If that is acceptable, run `walhouse backfill`.");
    }
    List<String> keyed =
        pair.hasKey()
            ? pair.stored()
                .havingKeys(
                    differences.stream().map(Difference::key).toList(),
                    column -> column.field().column())
            : List.of();
    List<String> rows =
        pair.mixesSources()
            ? List.of()
            : (whole || keyless) && versions.areWritten() ? List.of("1") : keyed;
    long bound = backfill(differences, whole || keyless);
    boolean removed = false;
    for (String some : rows) {
      removed |= removeNewerVersions(some);
    }
    if (removed) {
      try {
        bound = backfill(differences, whole || keyless);
      } catch (ActionableException e) {
        throw e.withFix("Rows that differed were removed, and are absent until a repair succeeds.");
      }
    }
    if (versions.areWritten() && !pair.keepsRows()) {
      String older = versions.are("<", version(bound));
      rows.forEach(some -> versions.remove(some + " AND " + older));
    }
  }

  /** Returns the position before which the stored rows of these keys are stale. */
  private long backfill(List<Difference> differences, boolean whole) throws InterruptedException {
    if (whole || pair.source().table().report().hidesKey()) {
      return runJob(List.of()).startLsn();
    }
    backfillKeys(
        differences.stream()
            .map(Difference::sourceKey)
            .filter(Objects::nonNull)
            .distinct()
            .toList());
    return differences.stream().mapToLong(Difference::since).min().orElseThrow();
  }

  /** Returns whether there were any. */
  private boolean removeNewerVersions(String rows) {
    if (!versions.areWritten()) {
      return versions.remove(rows);
    }
    // What the pipeline writes meanwhile is never ahead of a position that is read afterwards.
    BigInteger first = versions.firstAbove(present(), rows);
    while (first.signum() > 0 && first.compareTo(present()) <= 0) {
      first = versions.firstAbove(present(), rows);
    }
    return first.signum() > 0 && versions.remove(rows + " AND " + versions.are(">=", first));
  }

  private BigInteger present() {
    return version(catchUp.postgres().currentLsn() + 1);
  }

  private BigInteger version(long lsn) {
    return versions.of(RowVersion.of(pipeline.offset().state().epoch(), lsn, 0));
  }

  /** A job's keys travel in the source's offset, which must stay small. */
  private void backfillKeys(List<List<String>> keys) throws InterruptedException {
    for (int from = 0, to = 0; from < keys.size(); from = to) {
      for (int bytes = 0; to < keys.size() && bytes < KEY_BYTES_IN_A_JOB; to++) {
        bytes += Json.write(keys.get(to)).getBytes(UTF_8).length;
      }
      var unused = runJob(keys.subList(from, to));
    }
  }

  /** Without keys, the whole table. Returns once the rows are in ClickHouse. */
  private JobReport runJob(List<List<String>> keys) throws InterruptedException {
    int id = pipeline.startBackfill(pair.source().table().name(), keys);
    CatchUpWaiter.StallDetector stallDetector = catchUp.new StallDetector();
    JobReport job =
        POLLING.untilPresent(() -> completed(stallDetector.read().state(), id)).orElseThrow();
    if (pipeline.usesKafka()) {
      POLLING.until(catchUp.mark(pair)::isPassed);
    }
    return job;
  }

  /** Empty while the job is under way. Throws if it will not complete. */
  private Optional<JobReport> completed(StateReport state, int id) {
    JobReport job =
        state
            .job(id)
            .filter(found -> found.table() == pair.source().table().oid())
            .orElseThrow(
                () ->
                    new ActionableException(
                        "The Walhouse that took the request runs another pipeline.",
                        "Set HTTP_HOST and HTTP_PORT as they are set for this one."));
    if (job.status() == JobStatus.FAILED || job.status() == JobStatus.PAUSED) {
      throw new ActionableException(
          "Backfill "
              + id
              + " did not finish: "
              + requireNonNullElse(job.error(), "it was paused."),
          "Run `walhouse verify --repair` again when it can.");
    }
    return job.status() == JobStatus.COMPLETED ? Optional.of(job) : Optional.empty();
  }
}
