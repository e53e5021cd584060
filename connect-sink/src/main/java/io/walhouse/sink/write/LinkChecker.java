package io.walhouse.sink.write;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.RecordKeys;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.contract.envelope.RecordLink.Position;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.write.LinkPosition.State;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks each record's {@link RecordLink} against the position that its destinations have reached.
 * Only the host's thread uses this.
 */
final class LinkChecker {
  private static final Logger LOG = LoggerFactory.getLogger(LinkChecker.class);

  /** Longer than a consumer group takes to give a dead member's partitions to another. */
  private static final long TIMEOUT_MILLIS = 60_000;

  private static final long FRESH_MILLIS = 10_000;

  private final LinkTracker links;
  private final StatusReporter reporter;
  private final String sink;
  private final long mayLack;
  private final Map<String, Wait> waits = new HashMap<>();

  /** A wait for a record in another topic, and the destination's position when it began. */
  private record Wait(Position position, long since) {}

  LinkChecker(LinkTracker links, StatusReporter reporter, SinkConfig config) {
    this.links = links;
    this.reporter = reporter;
    sink = config.name();
    mayLack = config.maxMissingRecords();
  }

  /**
   * Whether a destination has not had this tombstone's delete, which compaction may have removed.
   */
  boolean lackDelete(RecordLink link, List<Change> changes) {
    return changes.stream()
        .map(change -> links.get(LinkPosition.Key.of(link, change.shape().route())))
        .anyMatch(reached -> reached != null && link.position().isAfter(reached.position()));
  }

  /**
   * Notes a gap before a record. Returns false if the record must wait for one in another topic,
   * which may be another task's.
   */
  boolean admit(RecordLink link, List<Change> changes, PartitionCursor cursor) {
    for (Change change : changes) {
      LinkPosition.Key key = LinkPosition.Key.of(link, change.shape().route());
      LinkPosition reached = links.get(key);
      Position position = reached == null ? Position.NONE : reached.position();
      if (!link.previous().isAfter(position)) {
        continue;
      }
      String topic = cursor.partition().topic();
      boolean elsewhere = link.moved() || (reached != null && !reached.topic().equals(topic));
      if (elsewhere && keepsWaiting(link, position, change)) {
        return false;
      }
      if (change.op() != Op.BEGIN && (elsewhere || !mayBeMissing(link, reached, change.shape()))) {
        if (reached == null || reached.state() != State.BROKEN) {
          LOG.warn(
              "Records of {} are missing from topic {}", change.shape().origin().table(), topic);
        }
        links.writeAtOnce(
            key, positionOf(link, link.previous(), State.BROKEN, change.shape().origin(), cursor));
      }
    }
    if (!waits.isEmpty()) {
      waits.remove(link.chain());
    }
    return true;
  }

  private boolean keepsWaiting(RecordLink link, Position position, Change change) {
    Wait wait = waits.get(link.chain());
    if (wait == null) {
      LOG.info(
          "{} waits for its last records in its former topic", change.shape().origin().table());
    }
    if (wait == null
        || position.isAfter(wait.position())
        || reporter.isStalled()
        || links.millisSinceRead() > FRESH_MILLIS) {
      waits.put(link.chain(), new Wait(position, SenderPool.now()));
      return true;
    }
    return SenderPool.now() - wait.since() < TIMEOUT_MILLIS;
  }

  private boolean mayBeMissing(RecordLink link, @Nullable LinkPosition reached, Shape shape) {
    long missing =
        link.previous().sequence() - (reached == null ? 0 : reached.position().sequence());
    return (mayLack > 0 && missing <= mayLack)
        || (reached != null
            && System.currentTimeMillis() - reached.millis() < link.compactedMillis()
            && RecordKeys.toleratesCompaction(shape));
  }

  /** The record at the cursor has been taken. */
  void follow(RecordLink link, List<Change> changes, PartitionCursor cursor) {
    if (changes.isEmpty()) {
      pass(link, cursor);
      return;
    }
    for (Change change : changes) {
      TableOrigin origin = change.shape().origin();
      follow(LinkPosition.Key.of(link, change.shape().route()), link, change.op(), origin, cursor);
    }
    if (changes.get(0).op() == Op.BEGIN || changes.get(0).op() == Op.DROP) {
      closeOldGaps(link, changes.get(0).shape().origin(), cursor);
    }
  }

  /** Advances the destinations that had the previous record past one that holds no change. */
  private void pass(RecordLink link, PartitionCursor cursor) {
    if (link.position().isAfter(link.previous())) {
      links
          .find(
              reached ->
                  reached.sink().equals(sink) && !link.previous().isAfter(reached.position()))
          .forEach(
              (key, reached) -> {
                if (key.chain().equals(link.chain())) {
                  follow(key, link, Op.SHAPE, reached.origin(), cursor);
                }
              });
    }
  }

  private void follow(
      LinkPosition.Key key, RecordLink link, Op op, TableOrigin origin, PartitionCursor cursor) {
    LinkPosition reached = links.get(key);
    State state = State.WHOLE;
    if (op == Op.DROP) {
      state = State.ENDED;
    } else if (op != Op.BEGIN && reached != null && reached.state() != State.WHOLE) {
      state = State.BROKEN;
    }
    LinkPosition next = positionOf(link, link.position(), state, origin, cursor);
    if (reached == null || !next.isBehind(reached)) {
      links.advance(key, next, cursor);
    }
  }

  /**
   * Closes the gaps of a table that this one has replaced, and of destinations that it no longer
   * has.
   */
  private void closeOldGaps(RecordLink link, TableOrigin origin, PartitionCursor cursor) {
    links
        .find(
            reached ->
                reached.state() == State.BROKEN
                    && reached.sink().equals(sink)
                    && reached.origin().successor() == null
                    && reached.origin().isSameTable(origin)
                    && link.position().isAfter(reached.position()))
        .forEach((key, reached) -> links.advance(key, reached.ended(), cursor));
  }

  private LinkPosition positionOf(
      RecordLink link, Position position, State state, TableOrigin origin, PartitionCursor cursor) {
    return new LinkPosition(
        position,
        state,
        origin,
        cursor.partition().topic(),
        link.connector(),
        sink,
        System.currentTimeMillis());
  }
}
