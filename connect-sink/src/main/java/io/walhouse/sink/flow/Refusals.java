package io.walhouse.sink.flow;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.Version;
import io.walhouse.sink.table.Target;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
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

  private final Map<Flow, Refused> open = new HashMap<>();

  private final boolean fromKafka;
  private final boolean hasDeadLetters;
  private final Commands commands;

  Refusals(boolean fromKafka, boolean hasDeadLetters, Commands commands) {
    this.fromKafka = fromKafka;
    this.hasDeadLetters = hasDeadLetters;
    this.commands = commands;
  }

  /** One table of one pipeline, and one of its destinations. */
  private record Flow(String pipeline, TableName table, Target target) {
    Flow(Shape shape) {
      this(Commands.pipeline(shape.origin()), shape.origin().table(), Target.of(shape, ""));
    }
  }

  private static final class Refused {
    final Cursor cursor;
    final Watermarks.Hold hold;
    final Origin origin;
    final CopySearch search = new CopySearch();
    Version latest;

    /** Null while a copy is arriving that began after all refused changes. */
    @Nullable Problem cause;

    Refused(Cursor cursor, Origin origin, Version version) {
      this.origin = origin;
      this.cursor = cursor;
      hold = cursor.hold();
      latest = version;
    }
  }

  /** Whether a copy could make up for this change. Nothing else could for a BEGIN. */
  boolean take(Change change) {
    Route route = change.shape().route();
    return fromKafka
        && change.commit().isOrdered()
        && !route.scripted()
        && (!route.keepDeleted() || change.op() == Op.BEGIN);
  }

  boolean takeBadValues(Change change) {
    return !hasDeadLetters && take(change);
  }

  void add(Change change, Cursor cursor, Problem cause) {
    Version version = change.version();
    Refused refused =
        open.computeIfAbsent(
            new Flow(change.shape()), any -> new Refused(cursor, change.shape().origin(), version));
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

  void saw(SinkRecord record, Cursor cursor) {
    if (!open.isEmpty()) {
      open.values().stream()
          .filter(refused -> refused.cursor == cursor)
          .forEach(refused -> refused.search.saw(record));
    }
  }

  /** Once no copy has followed a refusal, throws its cause, and names all other refused tables. */
  void check() {
    List<Refused> all = open.values().stream().filter(refused -> refused.cause != null).toList();
    if (all.isEmpty() || !all.stream().allMatch(refused -> refused.search.isOver())) {
      return;
    }
    Problem first = requireNonNull(all.get(0).cause);
    String others =
        all.stream()
            .map(refused -> requireNonNull(refused.cause))
            .filter(cause -> !cause.what().equals(first.what()))
            .map(
                cause ->
                    cause.what() + (cause.cure().equals(first.cure()) ? "" : " " + cause.cure()))
            .distinct()
            .map(message -> "\n" + message)
            .collect(joining());
    throw first.withCure(
        "After a fix in Postgres, first run %s."
                .formatted(commands.backfill(all.stream().map(refused -> refused.origin).toList()))
            + others);
  }

  void revoke(Collection<TopicPartition> partitions) {
    open.values().removeIf(refused -> partitions.contains(refused.cursor.partition()));
  }
}
