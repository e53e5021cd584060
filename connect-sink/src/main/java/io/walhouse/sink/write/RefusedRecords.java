package io.walhouse.sink.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.layout.SourceFixRequiredException;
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
 * Changes from Kafka that their destination refuses, and that only the source can fix.
 *
 * <p>A record in Kafka never changes, so a fix at the source does not help it. But a later backfill
 * of its table makes it needless. So the sink holds the record's offset and keeps reading, and
 * fails only if the topic has no such backfill. Only the host's thread uses this.
 */
final class RefusedRecords {
  private static final Logger LOG = LoggerFactory.getLogger(RefusedRecords.class);

  private final List<Refused> open = new ArrayList<>();
  private final boolean fromKafka;
  private final boolean hasDeadLetters;
  private final ShellCommands commands;

  RefusedRecords(boolean fromKafka, boolean hasDeadLetters, ShellCommands commands) {
    this.fromKafka = fromKafka;
    this.hasDeadLetters = hasDeadLetters;
    this.commands = commands;
  }

  /** The refused changes of one table for one destination. */
  private static final class Refused {
    final Shape shape;
    final PartitionCursor cursor;
    final OffsetTracker.Hold hold;
    final BackfillSearch search = new BackfillSearch();
    RowVersion latest;

    /** Null while a backfill is arriving that began after all refused changes. */
    @Nullable ActionableException cause;

    Refused(Change first, PartitionCursor cursor) {
      shape = first.shape();
      this.cursor = cursor;
      hold = cursor.hold();
      latest = first.version();
    }

    /** The backfill may come under the table's new name. */
    boolean isOf(Shape other) {
      return MissingRecords.isSameTable(shape.origin(), other.origin())
          && Objects.equals(shape.route().database(), other.route().database())
          && Objects.equals(shape.route().table(), other.route().table());
    }
  }

  private @Nullable Refused find(Shape shape) {
    return open.stream().filter(refused -> refused.isOf(shape)).findFirst().orElse(null);
  }

  /** Whether a later backfill could make up for this change. For a BEGIN, nothing else could. */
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

  void add(Change change, PartitionCursor cursor, ActionableException cause) {
    RowVersion version = change.version();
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
      LOG.warn("{} Looking for a later backfill of the table.", cause.what());
    }
  }

  boolean concern(Shape shape) {
    return !open.isEmpty() && find(shape) != null;
  }

  /** Is told of each control event that its destination has taken. */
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

  void saw(SinkRecord record, PartitionCursor cursor) {
    if (!open.isEmpty()) {
      open.stream()
          .filter(refused -> refused.cursor == cursor)
          .forEach(refused -> refused.search.saw(record));
    }
  }

  /** Once no backfill has followed, throws the causes of all refusals as one. */
  void check() {
    List<Refused> all = open.stream().filter(refused -> refused.cause != null).toList();
    if (all.isEmpty() || !all.stream().allMatch(refused -> refused.search.isOver())) {
      return;
    }
    Set<String> causes = new LinkedHashSet<>();
    Set<String> fixes = new LinkedHashSet<>();
    List<TableOrigin> toBackfill = new ArrayList<>();
    Map<String, Integer> toResync = new TreeMap<>();
    ActionableException first = requireNonNull(all.get(0).cause);
    for (Refused refused : all) {
      ActionableException cause = requireNonNull(refused.cause);
      causes.add(cause.what());
      if (cause instanceof SourceFixRequiredException fix && fix.resyncEpoch() > 0) {
        toResync.merge(commands.address(refused.shape.origin()), fix.resyncEpoch(), Math::max);
      } else {
        fixes.add(cause.fix());
        toBackfill.add(refused.shape.origin());
      }
    }
    if (!toBackfill.isEmpty()) {
      fixes.add("After a fix in Postgres, first run " + commands.backfill(toBackfill) + ".");
    }
    toResync.forEach(
        (source, epoch) ->
            fixes.add(
                "Run `walhouse resync %s --epoch %d`, and restart the task."
                    .formatted(source, epoch)));
    throw new ActionableException(
        String.join(" ", causes), String.join(" ", fixes), rows(all), first.getCause());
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
