package io.walhouse.sink.flow;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.Keys;
import io.walhouse.contract.envelope.Link;
import io.walhouse.contract.envelope.Link.Position;
import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.flow.Progress.State;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks each record's {@link Link} against the position that its destinations have reached. Only
 * the host's thread uses this.
 */
final class Chains {
  private static final Logger LOG = LoggerFactory.getLogger(Chains.class);

  /** Longer than a consumer group takes to give a dead member's partitions to another. */
  private static final long PATIENCE_MILLIS = 60_000;

  private static final long FRESH_MILLIS = 10_000;

  private final ProgressLog log;
  private final Journal journal;
  private final String sink;
  private final long mayLack;
  private final Map<String, Wait> waits = new HashMap<>();

  /** For a record in another topic, while the destination is at a position. */
  private record Wait(Position position, long since) {}

  Chains(ProgressLog log, Journal journal, SinkConfig config) {
    this.log = log;
    this.journal = journal;
    sink = config.name();
    mayLack = config.maxMissingRecords();
  }

  /** Whether a tombstone is all that these destinations will get of its delete. */
  boolean lackDelete(Link link, List<Change> changes) {
    return changes.stream()
        .map(change -> log.get(Progress.Key.of(link, change.shape().route())))
        .anyMatch(held -> held != null && link.position().isAfter(held.position()));
  }

  /**
   * Notes a gap before a record. Returns false if the record must wait for one in another topic,
   * which may be another task's.
   */
  boolean admit(Link link, List<Change> changes, Cursor cursor) {
    for (Change change : changes) {
      Progress.Key key = Progress.Key.of(link, change.shape().route());
      Progress held = log.get(key);
      Position position = held == null ? Position.NONE : held.position();
      if (!link.previous().isAfter(position)) {
        continue;
      }
      String topic = cursor.partition().topic();
      boolean elsewhere = link.moved() || (held != null && !held.topic().equals(topic));
      if (elsewhere && keepsWaiting(link, position, change)) {
        return false;
      }
      if (change.op() != Op.BEGIN && (elsewhere || !mayBeMissing(link, held, change.shape()))) {
        if (held == null || held.state() != State.BROKEN) {
          LOG.warn(
              "Records of {} are missing from topic {}", change.shape().origin().table(), topic);
        }
        log.writeAtOnce(
            key, progress(link, link.previous(), State.BROKEN, change.shape().origin(), cursor));
      }
    }
    if (!waits.isEmpty()) {
      waits.remove(link.chain());
    }
    return true;
  }

  private boolean keepsWaiting(Link link, Position position, Change change) {
    Wait wait = waits.get(link.chain());
    if (wait == null) {
      LOG.info(
          "{} waits for its last records in its former topic", change.shape().origin().table());
    }
    if (wait == null
        || position.isAfter(wait.position())
        || journal.isStalled()
        || log.millisSinceRead() > FRESH_MILLIS) {
      waits.put(link.chain(), new Wait(position, Senders.now()));
      return true;
    }
    return Senders.now() - wait.since() < PATIENCE_MILLIS;
  }

  private boolean mayBeMissing(Link link, @Nullable Progress held, Shape shape) {
    long missing = link.previous().sequence() - (held == null ? 0 : held.position().sequence());
    return (mayLack > 0 && missing <= mayLack)
        || (held != null
            && System.currentTimeMillis() - held.millis() < link.compactedMillis()
            && Keys.toleratesCompaction(shape));
  }

  /** The record at the cursor has been taken. */
  void follow(Link link, List<Change> changes, Cursor cursor) {
    if (changes.isEmpty()) {
      pass(link, cursor);
      return;
    }
    for (Change change : changes) {
      Origin origin = change.shape().origin();
      follow(Progress.Key.of(link, change.shape().route()), link, change.op(), origin, cursor);
    }
    if (changes.get(0).op() == Op.BEGIN || changes.get(0).op() == Op.DROP) {
      closeOldGaps(link, changes.get(0).shape().origin(), cursor);
    }
  }

  /** A record that says nothing readable counts for the destinations that had the one before. */
  private void pass(Link link, Cursor cursor) {
    if (link.position().isAfter(link.previous())) {
      log.find(held -> held.sink().equals(sink) && !link.previous().isAfter(held.position()))
          .forEach(
              (key, held) -> {
                if (key.chain().equals(link.chain())) {
                  follow(key, link, Op.SHAPE, held.origin(), cursor);
                }
              });
    }
  }

  private void follow(Progress.Key key, Link link, Op op, Origin origin, Cursor cursor) {
    Progress held = log.get(key);
    State state = State.WHOLE;
    if (op == Op.DROP) {
      state = State.ENDED;
    } else if (op != Op.BEGIN && held != null && held.state() != State.WHOLE) {
      state = State.BROKEN;
    }
    Progress next = progress(link, link.position(), state, origin, cursor);
    if (held == null || !next.isBehind(held)) {
      log.advance(key, next, cursor);
    }
  }

  /** Those of a table that this one has replaced, and of destinations that it no longer has. */
  private void closeOldGaps(Link link, Origin origin, Cursor cursor) {
    log.find(
            held ->
                held.state() == State.BROKEN
                    && held.sink().equals(sink)
                    && held.origin().successor() == null
                    && Gaps.isSameTable(held.origin(), origin)
                    && link.position().isAfter(held.position()))
        .forEach((key, held) -> log.advance(key, held.ended(), cursor));
  }

  private Progress progress(
      Link link, Position position, State state, Origin origin, Cursor cursor) {
    return new Progress(
        position,
        state,
        origin,
        cursor.partition().topic(),
        link.connector(),
        sink,
        System.currentTimeMillis());
  }
}
