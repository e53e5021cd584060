package io.walhouse.diagnostics.verify;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.RowVersion;
import io.walhouse.diagnostics.visibility.CommitBarrier;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.reader.SourceDatabase;
import io.walhouse.source.reader.SourceTable;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds out when ClickHouse holds everything that Postgres had committed at some moment. */
record CatchUpWaiter(VerifiedPipeline pipeline, SourceDatabase postgres, Duration timeout) {
  private static final Duration TIMEOUT_WITH_IDLE_SLOT = Duration.ofSeconds(10);

  /**
   * Under Connect, how long a sink must make no progress to count as idle: two of its longest
   * batches.
   */
  private static final Duration SINK_IDLE = Duration.ofSeconds(10);

  Marker mark(TablePair pair) {
    return new Marker(pair);
  }

  /** A table is expected to differ while it is being backfilled. */
  static void requireNoBackfill(StateReport state, SourceTable table) {
    if (state.resyncPending() || state.activeJob(table.oid()).isPresent()) {
      throw new ActionableException(
          table.name() + " is being copied.",
          "Verify it once `walhouse backfill --wait` has returned.");
    }
  }

  /** Notices that the stored position has stopped moving. */
  final class StallDetector {
    private Instant moved = Instant.now();
    private long lsn;

    StoredOffset read() {
      StoredOffset offset = pipeline.offset();
      if (offset.lsn() != lsn) {
        lsn = offset.lsn();
        moved = Instant.now();
      }
      Duration still = Duration.between(moved, Instant.now());
      if (still.compareTo(timeout) > 0
          || (still.compareTo(TIMEOUT_WITH_IDLE_SLOT) > 0 && !postgres.isSlotInUse())) {
        throw new ActionableException(
            "Some rows differ, but the pipeline has not moved for "
                + still.toSeconds()
                + " s, so they may only be late.",
            "Start it, or see in its log what holds it up, and verify again.");
      }
      return offset;
    }
  }

  /** A position in the WAL that is after every commit so far. */
  final class Marker {
    private final TablePair pair;
    private final CommitBarrier barrier = new CommitBarrier(pipeline, postgres::writeMarker);
    private final StallDetector stallDetector = new StallDetector();
    private String sinkProgress = "";
    private @Nullable Instant inKafka;
    private Instant sinkMoved = Instant.now();
    private long nextSinkCheck = System.nanoTime();

    private Marker(TablePair pair) {
      this.pair = pair;
    }

    long lsn() {
      return barrier.lsn();
    }

    boolean isPassed() {
      StoredOffset offset = stallDetector.read();
      if (!barrier.isStreamed(offset)) {
        return false;
      }
      requireNoBackfill(offset.state(), pair.source().table());
      return !pipeline.usesKafka() || hasLeftKafka(offset);
    }

    /**
     * Under Connect the source's position only says that Kafka has the changes. Flattened records
     * have no links to tell when they have arrived, so those count as written once the sink runs
     * and takes nothing more.
     */
    private boolean hasLeftKafka(StoredOffset offset) {
      if (System.nanoTime() - nextSinkCheck < 0) {
        return false;
      }
      nextSinkCheck = System.nanoTime() + 500_000_000;
      boolean linked = !pipeline.flattens();
      if (linked && barrier.stillInKafka(offset, List.of(pair.source().table().oid())).isEmpty()) {
        return true;
      }
      BigInteger newest =
          new StoredVersions(pipeline.clickHouse(), pair.layout())
              .newest(RowVersion.of(offset.state().epoch(), postgres.currentLsn(), 0));

      String progress = newest + " " + pipeline.sinkOffsets(pair.source().table().topic());
      if (!progress.equals(sinkProgress)) {
        sinkProgress = progress;
        sinkMoved = Instant.now();
      }
      inKafka = requireNonNullElse(inKafka, sinkMoved);
      if ((linked ? Instant.now() : sinkMoved).isAfter(inKafka.plus(timeout))) {
        throw new ActionableException(
            "Some rows differ, but the sink has not caught up, so they may only be late.",
            "Raise --timeout, or verify at a quieter time.");
      }
      return !linked && Instant.now().isAfter(sinkMoved.plus(SINK_IDLE));
    }
  }
}
