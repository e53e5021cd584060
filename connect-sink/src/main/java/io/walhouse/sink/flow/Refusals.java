package io.walhouse.sink.flow;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Version;
import io.walhouse.sink.table.NeedsFixAtSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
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

  private final List<Refused> open = new ArrayList<>();
  private final boolean fromKafka;
  private final boolean hasDeadLetters;
  private final Commands commands;

  Refusals(boolean fromKafka, boolean hasDeadLetters, Commands commands) {
    this.fromKafka = fromKafka;
    this.hasDeadLetters = hasDeadLetters;
    this.commands = commands;
  }

  /** The refused changes of one table for one destination. */
  private static final class Refused {
    final Shape shape;
    final Cursor cursor;
    final Watermarks.Hold hold;
    final CopySearch search = new CopySearch();
    Version latest;

    /** Null while a copy is arriving that began after all refused changes. */
    @Nullable Problem cause;

    Refused(Change first, Cursor cursor) {
      shape = first.shape();
      this.cursor = cursor;
      hold = cursor.hold();
      latest = first.version();
    }

    /** The copy may come under the table's new name. */
    boolean isOf(Shape other) {
      return Gaps.isSameTable(shape.origin(), other.origin())
          && Objects.equals(shape.route().database(), other.route().database())
          && Objects.equals(shape.route().table(), other.route().table());
    }
  }

  private @Nullable Refused find(Shape shape) {
    return open.stream().filter(refused -> refused.isOf(shape)).findFirst().orElse(null);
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
    Refused refused = find(change.shape());
    if (refused == null) {
      refused = new Refused(change, cursor);
      open.add(refused);
    }
    if (version.compareTo(refused.latest) > 0) {
      refused.latest = version;
    }
    if (refused.cause == null) {
      refused.cause = cause;
      LOG.warn("{} Looking for a later copy of the table.", cause.what());
    }
  }

  boolean concern(Shape shape) {
    return !open.isEmpty() && find(shape) != null;
  }

  /** Hears of each control event that its destination has taken. */
  void follow(Change control) {
    Refused refused = find(control.shape());
    if (refused == null || control.version().compareTo(refused.latest) < 0) {
      return;
    }
    if (control.op() == Op.BEGIN) {
      refused.cause = null;
    } else if (control.op() == Op.SWEEP && refused.cause == null) {
      open.remove(refused);
      refused.hold.release();
    }
  }

  void saw(SinkRecord record, Cursor cursor) {
    if (!open.isEmpty()) {
      open.stream()
          .filter(refused -> refused.cursor == cursor)
          .forEach(refused -> refused.search.saw(record));
    }
  }

  /** Once no copy has followed, throws the causes of all refusals as one. */
  void check() {
    List<Refused> all = open.stream().filter(refused -> refused.cause != null).toList();
    if (all.isEmpty() || !all.stream().allMatch(refused -> refused.search.isOver())) {
      return;
    }
    Set<String> causes = new LinkedHashSet<>();
    Set<String> cures = new LinkedHashSet<>();
    List<Origin> toCopy = new ArrayList<>();
    Map<String, Integer> toResync = new TreeMap<>();
    Problem first = requireNonNull(all.get(0).cause);
    for (Refused refused : all) {
      Problem cause = requireNonNull(refused.cause);
      causes.add(cause.what());
      if (cause instanceof NeedsFixAtSource fix && fix.resyncEpoch() > 0) {
        toResync.merge(commands.address(refused.shape.origin()), fix.resyncEpoch(), Math::max);
      } else {
        cures.add(cause.cure());
        toCopy.add(refused.shape.origin());
      }
    }
    if (!toCopy.isEmpty()) {
      cures.add("After a fix in Postgres, first run " + commands.backfill(toCopy) + ".");
    }
    toResync.forEach(
        (source, epoch) ->
            cures.add(
                "Run `walhouse resync %s --epoch %d`, and restart the task."
                    .formatted(source, epoch)));
    throw new Problem(
        String.join(" ", causes), String.join(" ", cures), rows(all), first.getCause());
  }

  private static @Nullable String rows(List<Refused> all) {
    String rows =
        all.stream()
            .map(refused -> requireNonNull(refused.cause).row())
            .filter(Objects::nonNull)
            .collect(joining("; "));
    return rows.isEmpty() ? null : rows;
  }

  void revoke(Collection<TopicPartition> partitions) {
    open.removeIf(refused -> partitions.contains(refused.cursor.partition()));
  }
}
