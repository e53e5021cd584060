package io.walhouse.sink.flow;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Version;
import io.walhouse.sink.table.Target;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes from Kafka that their destination refuses, and that only the source can mend.
 *
 * <p>A record in Kafka never changes, so no cure at the source helps it. A later copy of its table
 * makes it needless, though. So the sink holds its offset and reads on, and fails only if the topic
 * has no such copy. Only the host's thread uses this.
 */
final class Refusals {
  private static final Logger LOG = LoggerFactory.getLogger(Refusals.class);

  /** How long a source that was restarted along with the sink has to begin its copy. */
  private static final long PATIENCE_MILLIS = 10_000;

  private final Map<Flow, Refused> open = new HashMap<>();

  private final boolean fromKafka;
  private final boolean hasDeadLetters;

  Refusals(boolean fromKafka, boolean hasDeadLetters) {
    this.fromKafka = fromKafka;
    this.hasDeadLetters = hasDeadLetters;
  }

  private record Flow(Origin origin, Target target) {
    Flow(Shape shape) {
      this(shape.origin(), Target.of(shape, ""));
    }
  }

  private static final class Refused {
    final Cursor cursor;
    final Watermarks.Hold hold;
    final long sinceEpochMillis = System.currentTimeMillis();
    long deadline = Senders.now() + PATIENCE_MILLIS;
    Version latest;

    /** Null while a copy is arriving that began after all refused changes. */
    @Nullable Problem cause;

    Refused(Cursor cursor, Version version) {
      this.cursor = cursor;
      hold = cursor.hold();
      latest = version;
    }
  }

  /** Whether a copy could make up for this change. */
  boolean take(Change change) {
    Route route = change.shape().route();
    return fromKafka && change.commit().isOrdered() && !route.scripted() && !route.keepDeleted();
  }

  boolean takeBadValues(Change change) {
    return !hasDeadLetters && take(change);
  }

  void add(Change change, Cursor cursor, Problem cause) {
    Version version = change.version();
    Refused refused =
        open.computeIfAbsent(new Flow(change.shape()), any -> new Refused(cursor, version));
    if (version.compareTo(refused.latest) > 0) {
      refused.latest = version;
    }
    if (refused.cause == null) {
      refused.cause = cause;
      LOG.warn("{} Looking for a later copy of the table.", cause.what());
    }
  }

  boolean concern(Shape shape) {
    return !open.isEmpty() && open.containsKey(new Flow(shape));
  }

  /** Hears of each control event that its destination has taken. */
  void follow(Change control) {
    Flow flow = new Flow(control.shape());
    Refused refused = open.get(flow);
    if (refused == null || control.version().compareTo(refused.latest) < 0) {
      return;
    }
    if (control.op() == Op.BEGIN) {
      refused.cause = null;
    } else if (control.op() == Op.SWEEP && refused.cause == null) {
      open.remove(flow);
      refused.hold.release();
    }
  }

  /** The search goes on while the records are older than itself. */
  void saw(SinkRecord record, Cursor cursor) {
    if (!open.isEmpty()) {
      long written = requireNonNullElse(record.timestamp(), Long.MAX_VALUE);
      for (Refused refused : open.values()) {
        if (refused.cursor == cursor && written < refused.sinceEpochMillis) {
          refused.deadline = Senders.now() + PATIENCE_MILLIS;
        }
      }
    }
  }

  /** Throws the cause of a refusal that no copy has followed. */
  void check() {
    open.forEach(
        (flow, refused) -> {
          if (refused.cause != null && Senders.now() > refused.deadline) {
            throw refused.cause.withCure(
                "After a fix in Postgres, first run `walhouse backfill %s --connect URL`."
                    .formatted(flow.origin().table()));
          }
        });
  }

  void revoke(Collection<TopicPartition> partitions) {
    open.values().removeIf(refused -> partitions.contains(refused.cursor.partition()));
  }
}
