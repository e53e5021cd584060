package io.walhouse.sink.write;

import io.walhouse.contract.Route;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.RecordLink;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How far one destination has followed a chain of {@link RecordLink}s. It is stored as JSON.
 *
 * @param topic that of the record at the position
 * @param source the name of the connector that sent the record
 * @param sink the name of the connector that took it
 * @param millis when it was taken, since 1970
 */
record LinkPosition(
    RecordLink.Position position,
    LinkPosition.State state,
    TableOrigin origin,
    String topic,
    String source,
    String sink,
    long millis) {

  /** Whether the destination has had every record up to the position. */
  enum State {
    WHOLE,
    /** It has, and the table was dropped there. */
    ENDED,
    /** It has not. Only a backfill that begins after the position makes up for that. */
    BROKEN
  }

  /**
   * A chain and a destination. The key leaves out a destination that is named after its source,
   * since that name follows a rename. All destinations of scripts count as one.
   */
  record Key(String chain, String destination) {
    static Key of(RecordLink link, Route route) {
      return new Key(
          link.chain(),
          route.scripted()
              ? "script"
              : Objects.toString(route.database(), "") + "." + Objects.toString(route.table(), ""));
    }
  }

  /** The later position. Of two equal ones, that with the worse state, or else the newer. */
  static @Nullable LinkPosition later(@Nullable LinkPosition one, @Nullable LinkPosition other) {
    if (one == null || other == null) {
      return one == null ? other : one;
    }
    return one.isBehind(other) || (!other.isBehind(one) && one.millis < other.millis) ? other : one;
  }

  boolean isBehind(LinkPosition other) {
    return other.position.isAfter(position)
        || (other.position.equals(position) && other.state.compareTo(state) > 0);
  }

  LinkPosition broken() {
    return new LinkPosition(position, State.BROKEN, origin, topic, source, sink, millis);
  }

  /** This position one step further and ended, so that it replaces the stored one. */
  LinkPosition ended() {
    var next = new RecordLink.Position(position.run(), position.sequence() + 1);
    return new LinkPosition(next, State.ENDED, origin, topic, source, sink, millis);
  }
}
