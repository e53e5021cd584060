package io.walhouse.standalone.verify;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Version;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.source.wal.Slot;
import io.walhouse.standalone.check.Cluster;
import io.walhouse.standalone.check.Deployment;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Finds out when ClickHouse holds everything that Postgres had committed at some moment. */
record CatchUp(Deployment deployment, Session session, Duration patience) {
  private static final Duration PATIENCE_WITHOUT_READER = Duration.ofSeconds(10);

  /**
   * Under Connect, how long a sink must stand still to count as idle: two of its longest batches.
   */
  private static final Duration SINK_IDLE = Duration.ofSeconds(10);

  Marker mark(Pair pair) {
    return new Marker(pair);
  }

  /** A table that is being copied differs for a good reason. */
  static void requireNoCopy(State state, Capture capture) {
    if (state.history().resync() || state.jobs().active(capture.table().oid()).isPresent()) {
      throw new Problem(
          capture.table().name() + " is being copied.",
          "Verify it once `walhouse backfill --wait` has returned.");
    }
  }

  /** Notices that the stored position has stopped moving. */
  final class Watch {
    private Instant moved = Instant.now();
    private long lsn;

    Checkpoint read() {
      Checkpoint checkpoint = deployment.checkpoint();
      if (checkpoint.lsn() != lsn) {
        lsn = checkpoint.lsn();
        moved = Instant.now();
      }
      Duration still = Duration.between(moved, Instant.now());
      if (still.compareTo(patience) > 0
          || (still.compareTo(PATIENCE_WITHOUT_READER) > 0
              && Slot.read(session, deployment.setup().slot())
                  .filter(slot -> slot.pid() != 0)
                  .isEmpty())) {
        throw new Problem(
            "Some rows differ, but the pipeline has not moved for "
                + still.toSeconds()
                + " s, so they may only be late.",
            "Start it, or see in its log what holds it up, and verify again.");
      }
      return checkpoint;
    }
  }

  /** A position in the WAL that is after every commit so far. */
  final class Marker {
    private final Pair pair;
    private final long lsn = session.writeMarker();
    private final Watch watch = new Watch();
    private String sinkProgress = "";
    private @Nullable Instant inKafka;
    private Instant sinkMoved = Instant.now();
    private long nextLookAtSink = System.nanoTime();

    private Marker(Pair pair) {
      this.pair = pair;
    }

    long lsn() {
      return lsn;
    }

    boolean isPassed() {
      Checkpoint checkpoint = watch.read();
      if (checkpoint.lsn() < lsn) {
        return false;
      }
      requireNoCopy(checkpoint.state(), pair.source().capture());
      Cluster cluster = deployment.cluster();
      return cluster == null
          || hasLeftKafka(cluster, Version.of(checkpoint.state().history().epoch(), lsn, 0));
    }

    /**
     * Under Connect the source's position only says that Kafka has the changes. They have arrived
     * if a later one of the table has, or else once the sink runs and takes nothing more.
     */
    private boolean hasLeftKafka(Cluster cluster, Version version) {
      if (System.nanoTime() - nextLookAtSink < 0) {
        return false;
      }
      nextLookAtSink = System.nanoTime() + 500_000_000;
      StoredVersions versions = new StoredVersions(deployment.clickHouse(), pair.layout());
      BigInteger newest = versions.newest(Version.of(version.epoch(), session.currentLsn(), 0));
      if (versions.areWritten() && newest.compareTo(versions.of(version)) >= 0) {
        return true;
      }
      String topic = deployment.setup().rules().topic(pair.source().capture().table().name());
      String progress = newest + " " + cluster.sinkOffsets(topic);
      if (!progress.equals(sinkProgress)) {
        sinkProgress = progress;
        sinkMoved = Instant.now();
      }
      inKafka = requireNonNullElse(inKafka, sinkMoved);
      if (sinkMoved.isAfter(inKafka.plus(patience))) {
        throw new Problem(
            "Some rows differ, but the sink has stayed busy, so they may only be late.",
            "Raise --timeout, or verify at a quieter time.");
      }
      return Instant.now().isAfter(sinkMoved.plus(SINK_IDLE));
    }
  }
}
