package io.walhouse.sink.flow;

import io.walhouse.contract.Cache;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Version;
import io.walhouse.sink.encode.BadValue;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.table.Destination;
import io.walhouse.sink.table.Layout;
import io.walhouse.sink.table.Mode;
import io.walhouse.sink.table.NeedsFixAtSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Hands each change to the lane of its destination, on the host's thread. When it throws {@link
 * Backlogged} it has not taken the change, and expects to be given it again.
 */
final class Router {
  private final Lanes lanes;
  private final Senders senders;
  private final Formats formats;
  private final Refusals refusals;
  private final Consumer<BooleanSupplier> waiter;
  private final Cache<Shape, Feed> feeds = Cache.byIdentity();
  private final List<Lane> sleeping = new ArrayList<>();

  /** The work that the change at hand waits for, kept so that it is not queued twice. */
  private @Nullable CompletableFuture<List<Lane>> awaited;

  /** The waiter returns once a condition holds, or throws. */
  Router(
      Lanes lanes,
      Senders senders,
      Formats formats,
      Refusals refusals,
      Consumer<BooleanSupplier> waiter) {
    this.refusals = refusals;
    this.lanes = lanes;
    this.senders = senders;
    this.formats = formats;
    this.waiter = waiter;
  }

  void route(Change change, Version version, Cursor cursor) {
    if (!senders.hasRoom()) {
      wakeLanes();
      waiter.accept(senders::hasRoom);
    }
    Shape shape = change.shape();
    if (change.op() == Op.INCLUDED) {
      // Taken out of the staged copy, which so becomes the table as it was before.
      if (write(feed(change), change, version, cursor)) {
        write(feed(change), change.asLogged(change.logged()), version, cursor);
      }
    } else if (change.op().hasRows()) {
      write(feed(change), change, version, cursor);
    } else if (shape.route().scripted() && shape.route().table() == null) {
      if (change.op() == Op.TRUNCATE || change.op() == Op.SWEEP || change.op() == Op.END) {
        for (Lane lane : await(lanes.forLookups(), () -> lanes.scripted(shape))) {
          lane.prepare(() -> lane.destination().sweep(change, version), cursor);
        }
      }
    } else {
      control(change, version, cursor);
    }
  }

  /** Returns whether the destination had a use for the change. */
  private boolean write(Feed feed, Change change, Version version, Cursor cursor) {
    while (true) {
      RowFormat format = formatOf(feed, change, version, cursor);
      if (format == null) {
        return false;
      }
      try {
        if (feed.lane().write(feed, format, change, version, cursor)) {
          sleeping.add(feed.lane());
        }
        return true;
      } catch (BadValue e) {
        Layout layout = format.layout();
        if (!layout.table().isOurs()) {
          throw e;
        }
        if (e.nullIndex() < 0 || !feed.allowNull(e.nullIndex())) {
          if (layout.storage().mode() == Mode.LOG || !refusals.takeBadValues(change)) {
            throw e;
          }
          refusals.add(change, cursor, e);
          return false;
        }
      }
    }
  }

  /** Null if the change is not needed, or has gone to the refusals. */
  private @Nullable RowFormat formatOf(Feed feed, Change change, Version version, Cursor cursor) {
    Feed.Prepared prepared = awaitPrepared(feed, change, cursor);
    try {
      return prepared == null ? null : prepared.formatOf(change, version);
    } catch (NeedsFixAtSource e) {
      if (!refusals.take(change)) {
        throw e;
      }
      refusals.add(change, cursor, e);
      return null;
    }
  }

  /** Null if the change has gone to the refusals. */
  private Feed.@Nullable Prepared awaitPrepared(Feed feed, Change change, Cursor cursor) {
    while (true) {
      Feed.Prepared prepared = feed.prepared();
      if (prepared != null) {
        return prepared;
      }
      Problem refusal = feed.refusal();
      if (refusal != null) {
        refusals.add(change, cursor, refusal);
        return null;
      }
      if (!feed.lane().isPreparing()) {
        request(feed, change, cursor);
      }
      wakeLanes();
      waiter.accept(() -> !feed.lane().isPreparing());
    }
  }

  /** A table with refused changes is known to lack some, so its history is not checked. */
  private void request(Feed feed, Change change, Cursor cursor) {
    boolean begins = change.op() == Op.BEGIN;
    feed.request(
        begins ? change : null,
        begins || refusals.concern(change.shape()),
        refusals.take(change),
        cursor);
  }

  private void control(Change change, Version version, Cursor cursor) {
    Shape shape = change.shape();
    Op op = change.op();
    Lane lane = lanes.of(shape);
    Destination destination = lane.destination();
    // A TRUNCATE of another source need not tell the table's columns.
    if (!shape.columns().isEmpty()
        && op != Op.RENAME
        && op != Op.DROP
        && (change.commit().isOrdered() || op == Op.SHAPE)
        && feed(change).prepared() == null) {
      if (!refusals.take(change)) {
        request(feed(change), change, cursor);
      } else if (awaitPrepared(feed(change), change, cursor) == null) {
        return;
      }
    }
    switch (op) {
      case BEGIN -> lane.submit(() -> destination.begin(change), cursor);
      // The rows that follow must know what has been removed.
      case TRUNCATE, SWEEP, END -> lane.prepare(() -> destination.sweep(change, version), cursor);
      case DROP -> lane.submit(() -> destination.drop(shape), cursor);
      // What follows under the new name goes to another lane, and must find the table there.
      case RENAME -> {
        var unused =
            await(
                lane,
                () -> {
                  destination.rename(shape);
                  return List.of();
                });
      }
      default -> {}
    }
    refusals.follow(change);
  }

  /** Tells the destination of a change that records before it were lost. */
  void missed(Change change, Cursor cursor) {
    Shape shape = change.shape();
    Lane lane = lanes.of(shape);
    lane.submit(() -> lane.destination().missed(shape), cursor);
  }

  private List<Lane> await(Lane lane, Supplier<List<Lane>> work) {
    if (awaited == null) {
      CompletableFuture<List<Lane>> result = new CompletableFuture<>();
      lane.submit(() -> result.complete(work.get()), null);
      awaited = result;
    }
    CompletableFuture<List<Lane>> result = awaited;
    waiter.accept(result::isDone);
    awaited = null;
    return result.join();
  }

  /** After a rebalance, the change that was waiting may not come again. */
  void reset() {
    awaited = null;
  }

  private Feed feed(Change change) {
    return feeds.get(
        change.shape(),
        shape -> new Feed(shape, change.commit().isOrdered(), lanes.of(shape), formats));
  }

  /** Lanes start once the records at hand are in, so that those make one insert. */
  void wakeLanes() {
    sleeping.forEach(Lane::wake);
    sleeping.clear();
  }
}
