package io.walhouse.source.capture;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Revision;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.State;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends the events that tell a destination what has become of its table. */
final class Announcer {
  private static final Logger LOG = LoggerFactory.getLogger(Announcer.class);

  private final Rules rules;
  private final Ledger ledger;
  private final Outbox outbox;
  private final Markers markers;
  private final Map<Integer, Integer> begun = new HashMap<>();
  private long adopted;

  Announcer(Rules rules, Ledger ledger, Outbox outbox, Markers markers) {
    this.rules = rules;
    this.ledger = ledger;
    this.outbox = outbox;
    this.markers = markers;
  }

  /** Starts a new revision. Its marker also makes the DDL durable that has just been read. */
  void revise() {
    adopted = markers.write();
  }

  /** Whether the stream has read all WAL from before the last revision. */
  boolean isPassed() {
    return ledger.position() >= adopted;
  }

  Revision revision(long table) {
    State state = ledger.state();
    boolean copied =
        state.jobs().active(table).filter(job -> job.required() && job.isWhole()).isPresent();
    return new Revision(state.history().system(), state.history().epoch(), adopted, copied);
  }

  void announce(Capture capture, boolean known) {
    boolean skipsRows = !known && ledger.state().jobs().active(capture.table().oid()).isEmpty();
    if (isAboutToBegin(capture)) {
      send(capture, Op.BEGIN, adopted);
    } else if (skipsRows) {
      rules.checkWithoutCopy(capture.shape());
      outbox.add(capture, Change.beginWithoutCopy(capture.shape(), ledger.at(adopted)));
    }
    if (known) {
      send(capture, Op.SHAPE, ledger.position());
    }
  }

  /** Says, once, that the table's history starts here, if a job is about to copy all of it. */
  void beginIfFromTheTop(Capture capture) {
    if (isAboutToBegin(capture)) {
      send(capture, Op.BEGIN, markers.write());
    }
  }

  private boolean isAboutToBegin(Capture capture) {
    Job job = ledger.state().jobs().active(capture.table().oid()).orElse(null);
    return job != null
        && ledger.mayBegin(job)
        && job.isWhole()
        && job.progress().isAtTop()
        && !Objects.equals(begun.put(job.id(), job.attempt()), job.attempt());
  }

  private void send(Capture capture, Op op, long lsn) {
    outbox.add(capture, Change.control(capture.shape(), op, ledger.at(lsn), 0));
  }

  /** Tells the old topic if its table is gone or has another name. */
  void retire(long oid, Fingerprint old) {
    Fingerprint now = ledger.state().tables().get(oid);
    if (now != null && now.name().equals(old.name())) {
      return;
    }
    if (now == null) {
      LOG.warn("Table {} is no longer replicated. Its rows stay in ClickHouse.", old.name());
    }
    Origin origin = rules.origin(old.name(), oid, old.alias());
    Origin last =
        new Origin(
            origin.server(),
            origin.database(),
            origin.table(),
            oid,
            origin.alias(),
            now == null ? null : now.name());
    outbox.farewell(
        rules.topic(old.name()),
        last,
        now == null ? Op.DROP : Op.RENAME,
        ledger.at(ledger.position()),
        revision(oid));
  }
}
