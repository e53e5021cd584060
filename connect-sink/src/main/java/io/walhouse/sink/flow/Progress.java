package io.walhouse.sink.flow;

import io.walhouse.contract.Origin;
import io.walhouse.contract.Route;
import io.walhouse.contract.envelope.Link;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How far one destination has followed a chain of {@link Link}s. It is stored as JSON.
 *
 * @param topic that of the record at the position
 * @param source the name of the connector that sent the record
 * @param sink the name of the connector that took it
 * @param millis when it was taken, since 1970
 */
record Progress(
    Link.Position position,
    Progress.State state,
    Origin origin,
    String topic,
    String source,
    String sink,
    long millis) {

  /** Whether the destination has had every record up to the position. */
  enum State {
    WHOLE,
    /** It has, and the table was dropped there. */
    ENDED,
    /** It has not. Only a copy that begins after the position makes up for that. */
    BROKEN
  }

  /**
   * A chain and a destination. One that has its source's name follows a rename, so the key leaves
   * such a name out. The destinations of scripts count as one.
   */
  record Key(String chain, String destination) {
    static Key of(Link link, Route route) {
      return new Key(
          link.chain(),
          route.scripted()
              ? "script"
              : Objects.toString(route.database(), "") + "." + Objects.toString(route.table(), ""));
    }
  }

  /** Of two at one position, the worse or else the newer. */
  static @Nullable Progress later(@Nullable Progress one, @Nullable Progress other) {
    if (one == null || other == null) {
      return one == null ? other : one;
    }
    return one.isBehind(other) || (!other.isBehind(one) && one.millis < other.millis) ? other : one;
  }

  boolean isBehind(Progress other) {
    return other.position.isAfter(position)
        || (other.position.equals(position) && other.state.compareTo(state) > 0);
  }

  Progress broken() {
    return new Progress(position, State.BROKEN, origin, topic, source, sink, millis);
  }

  /** One step on, so that it replaces this one. */
  Progress ended() {
    var next = new Link.Position(position.run(), position.sequence() + 1);
    return new Progress(next, State.ENDED, origin, topic, source, sink, millis);
  }
}
