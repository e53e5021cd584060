package io.walhouse.sink.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.encode.BadValueException;
import io.walhouse.sink.hold.StoredHold;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;

/**
 * Sends each change to its destination, or to the backlog if that is held. It opens a hold when a
 * destination refuses. Only the host's thread uses this.
 */
final class HoldingRouter {
  private final ChangeRouter router;
  private final TableWriters writers;
  private final SenderPool senders;
  private final HeldTables holds;
  private final HoldPolicy policy;
  private final AssignedPartitions partitions;
  private final boolean hasDeadLetters;
  private final Consumer<BooleanSupplier> waiter;
  private final Map<TopicPartition, Redelivery> redeliveries = new HashMap<>();

  /** The waiter returns once a condition holds, or throws. */
  HoldingRouter(
      ChangeRouter router,
      TableWriters writers,
      SenderPool senders,
      HeldTables holds,
      HoldPolicy policy,
      AssignedPartitions partitions,
      boolean hasDeadLetters,
      Consumer<BooleanSupplier> waiter) {
    this.router = router;
    this.writers = writers;
    this.senders = senders;
    this.holds = holds;
    this.policy = policy;
    this.partitions = partitions;
    this.hasDeadLetters = hasDeadLetters;
    this.waiter = waiter;
  }

  /** Throws a {@link BadValueException} for a change that should become a dead letter. */
  void route(Change change, RowVersion version, PartitionCursor cursor) {
    if (ChangeRouter.isForScriptedDestinations(change)) {
      routeToScripted(change, version, cursor);
    } else if ((holds.isEmpty() && redeliveries.isEmpty())
        || needsWriting(change, version, cursor)) {
      write(change, version, cursor);
    }
  }

  private boolean needsWriting(Change change, RowVersion version, PartitionCursor cursor) {
    ClickHouseTableName destination = writers.nameOf(change.shape());
    return isNewTo(destination, cursor) && !addToBacklog(destination, change, version, cursor);
  }

  private void write(Change change, RowVersion version, PartitionCursor cursor) {
    try {
      ChangeRouter.requireMapped(change.shape());
      router.route(change, version, cursor, any -> true);
    } catch (ActionableException e) {
      if (!policy.holdsFor(e)
          || senders.failure() != null
          || (hasDeadLetters && e instanceof BadValueException)) {
        throw e;
      }
      holds.hold(cursor.partition(), writers.of(change.shape()), change.shape(), version, e);
      route(change, version, cursor);
    }
  }

  /**
   * A held destination may not show yet that the script writes to it, so its replay decides that.
   */
  private void routeToScripted(Change change, RowVersion version, PartitionCursor cursor) {
    Set<ClickHouseTableName> inBacklog = new HashSet<>();
    for (HeldTable held : holds.of(cursor.partition())) {
      ClickHouseTableName destination = held.stored().destination();
      if (ChangeRouter.removesRows(change)
          && isNewTo(destination, cursor)
          && addToBacklog(destination, change, version, cursor)) {
        inBacklog.add(destination);
      }
    }
    router.route(
        change,
        version,
        cursor,
        destination -> !inBacklog.contains(destination) && isNewTo(destination, cursor));
  }

  private boolean isNewTo(ClickHouseTableName destination, PartitionCursor cursor) {
    Redelivery redelivery = redeliveries.get(cursor.partition());
    return redelivery == null || redelivery.isFor(destination, cursor.offset());
  }

  /** Returns false if the destination is not held. */
  private boolean addToBacklog(
      ClickHouseTableName destination, Change change, RowVersion version, PartitionCursor cursor) {
    while (true) {
      HeldTable held = holds.get(cursor.partition(), destination);
      if (held == null) {
        return false;
      }
      router.awaitRoom();
      if (held.add(change, version, cursor)) {
        return true;
      }
      router.wakeWriters();
      waiter.accept(() -> !held.isClosing());
    }
  }

  /** Call once all changes of the record at the cursor are routed. */
  void finish(List<Change> changes, PartitionCursor cursor) {
    if (!holds.isEmpty()
        && !changes.isEmpty()
        && (changes.get(0).op() == Op.BEGIN || changes.get(0).op() == Op.DROP)) {
      noteMoves(changes, cursor);
    }
    Redelivery redelivery = redeliveries.isEmpty() ? null : redeliveries.get(cursor.partition());
    if (redelivery != null && redelivery.endsWith(cursor.offset())) {
      redeliveries.remove(cursor.partition());
    }
  }

  /**
   * A table that ends, or begins anew, without a held destination has left it, as after a new
   * dest_table in the mapper.
   */
  private void noteMoves(List<Change> begins, PartitionCursor cursor) {
    Change begin = begins.get(0);
    for (HeldTable held : holds.of(cursor.partition())) {
      StoredHold hold = held.stored();
      if (hold.shape().origin().isSameTable(begin.shape().origin())
          && !hold.shape().route().scripted()
          && begins.stream()
              .noneMatch(change -> writers.nameOf(change.shape()).equals(hold.destination()))) {
        var unused =
            addToBacklog(
                hold.destination(),
                Change.control(hold.shape(), Op.DROP, begin.commit(), 0),
                begin.version(),
                cursor);
      }
    }
  }

  /**
   * Holds the destinations that have refused queued work, and has the records of that work sent
   * again.
   */
  void holdRefused() {
    for (TableWriter writer; (writer = senders.nextRefused()) != null; ) {
      holdRefused(writer);
    }
  }

  private void holdRefused(TableWriter writer) {
    ActionableException cause = requireNonNull(writer.refusal());
    TableOperation refused = writer.refusedOperation();
    ClickHouseTableName destination = writer.destination().target();
    holds.flush();
    List<OffsetTracker.Hold> abandoned = writer.abandon();
    router.reset();
    holds.begin(destination);
    Shape shape = refused.shape();
    if (shape == null) {
      writer.destination().forgetShapes();
      writer.warn(cause);
    } else {
      refused.holds().stream()
          .filter(OffsetTracker.Hold::isNeeded)
          .forEach(
              offset ->
                  holds.hold(offset.partition(), writer, shape, refused.lastVersion(), cause));
    }
    abandoned.stream()
        .filter(OffsetTracker.Hold::isNeeded)
        .collect(groupingBy(OffsetTracker.Hold::partition))
        .forEach(
            (partition, offsets) ->
                partitions.rewind(
                    partition,
                    redeliveries
                        .computeIfAbsent(partition, any -> new Redelivery())
                        .add(destination, offsets, partitions.cursor(partition))));
  }

  /** Has the records from an offset on sent again, for every destination. */
  void repeat(TopicPartition partition, long offset) {
    Optional.ofNullable(redeliveries.get(partition)).ifPresent(Redelivery::extendToAll);
    partitions.rewind(partition, offset);
  }

  void revoke(Collection<TopicPartition> revoked) {
    revoked.forEach(redeliveries::remove);
    holds.revoke(revoked);
    router.reset();
  }
}
