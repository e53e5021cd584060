package io.walhouse.source.capture;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.contract.TableOrigin;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.TableFingerprint;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends the events that tell a destination what has become of its table. */
final class SchemaEventEmitter {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaEventEmitter.class);

  private final CaptureRules rules;
  private final StreamState streamState;
  private final RecordBuffer recordBuffer;
  private final WalMarkers markers;
  private final Map<Integer, Integer> begunAttempts = new HashMap<>();
  private long revisionLsn;

  SchemaEventEmitter(
      CaptureRules rules, StreamState streamState, RecordBuffer recordBuffer, WalMarkers markers) {
    this.rules = rules;
    this.streamState = streamState;
    this.recordBuffer = recordBuffer;
    this.markers = markers;
  }

  /** Starts a new revision. Its marker also makes the DDL durable that has just been read. */
  void revise() {
    revisionLsn = markers.write();
  }

  /** Whether the stream has read all WAL from before the last revision. */
  boolean isPassed() {
    return streamState.position() >= revisionLsn;
  }

  ShapeRevision revision(long table) {
    ReplicationState state = streamState.state();
    boolean backfilled =
        state.jobs().active(table).filter(job -> job.required() && job.isWhole()).isPresent();
    return new ShapeRevision(
        state.history().system(), state.history().epoch(), revisionLsn, backfilled);
  }

  void announce(CapturedTable captured, boolean known) {
    boolean skipsRows =
        !known && streamState.state().jobs().active(captured.table().oid()).isEmpty();
    if (isAboutToBegin(captured)) {
      send(captured, Op.BEGIN, revisionLsn);
    } else if (skipsRows) {
      rules
          .problemWithoutBackfill(captured.shape())
          .ifPresent(
              problem -> {
                throw problem;
              });
      recordBuffer.add(
          captured, Change.beginWithoutCopy(captured.shape(), streamState.at(revisionLsn)));
    }
    if (known) {
      send(captured, Op.SHAPE, streamState.position());
    }
  }

  /**
   * Sends BEGIN, once for each attempt, if a job is about to read the whole table from its start.
   */
  void announceBackfill(CapturedTable captured) {
    if (isAboutToBegin(captured)) {
      send(captured, Op.BEGIN, markers.write());
    }
  }

  private boolean isAboutToBegin(CapturedTable captured) {
    BackfillJob job = streamState.state().jobs().active(captured.table().oid()).orElse(null);
    return job != null
        && streamState.mayBegin(job)
        && job.isWhole()
        && job.progress().isAtTop()
        && !Objects.equals(begunAttempts.put(job.id(), job.attempt()), job.attempt());
  }

  private void send(CapturedTable captured, Op op, long lsn) {
    recordBuffer.add(captured, Change.control(captured.shape(), op, streamState.at(lsn), 0));
  }

  /** Sends DROP or RENAME to the old topic, if the table is gone or has another name. */
  void retire(long oid, TableFingerprint old) {
    TableFingerprint now = streamState.state().tables().get(oid);
    if (now != null && now.name().equals(old.name())) {
      return;
    }
    if (now == null) {
      LOG.warn("Table {} is no longer replicated. Its rows stay in ClickHouse.", old.name());
    }
    TableOrigin origin = rules.origin(old.name(), oid, old.alias());
    TableOrigin last =
        new TableOrigin(
            origin.server(),
            origin.database(),
            origin.table(),
            oid,
            origin.alias(),
            now == null ? null : now.name());
    recordBuffer.addFinalEvent(
        rules.topic(old.name()),
        last,
        now == null ? Op.DROP : Op.RENAME,
        streamState.at(streamState.position()),
        revision(oid));
  }
}
