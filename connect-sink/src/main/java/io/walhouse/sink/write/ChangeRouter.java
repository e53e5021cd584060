package io.walhouse.sink.write;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.encode.BadValueException;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.table.DestinationTable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Hands each change to the table writer of its destination, on the host's thread. When it throws
 * {@link BufferFullException} it has not taken the change, and expects to be given it again.
 */
final class ChangeRouter {
  private final TableWriters writers;
  private final SenderPool senders;
  private final RowFormatFactory formats;

  private final Consumer<BooleanSupplier> waiter;
  private final BoundedCache<Shape, ShapeWriter> shapeWriters = BoundedCache.byIdentity();
  private final List<TableWriter> sleeping = new ArrayList<>();

  /**
   * The work that the current change waits for. It is kept so that a repeated {@code put} does not
   * queue it twice.
   */
  private @Nullable CompletableFuture<List<TableWriter>> awaited;

  /** The waiter returns once a condition holds, or throws. */
  ChangeRouter(
      TableWriters writers,
      SenderPool senders,
      RowFormatFactory formats,
      Consumer<BooleanSupplier> waiter) {

    this.writers = writers;
    this.senders = senders;
    this.formats = formats;
    this.waiter = waiter;
  }

  /** Throws if the mapper could not map all of a shape. */
  static void requireMapped(Shape shape) {
    Route.Problem problem = shape.route().problem();
    if (problem != null) {
      throw new ActionableException(problem.what(), problem.fix());
    }
  }

  /** Whether this is a control event for every destination that a script has written. */
  static boolean isForScriptedDestinations(Change change) {
    Route route = change.shape().route();
    return route.scripted() && route.table() == null && !change.op().hasRows();
  }

  static boolean removesRows(Change change) {
    return change.op() == Op.TRUNCATE || change.op() == Op.SWEEP || change.op() == Op.END;
  }

  void awaitRoom() {
    if (!senders.hasRoom()) {
      wakeWriters();
      waiter.accept(senders::hasRoom);
    }
  }

  /** {@code scripted} picks among the destinations of a script. */
  void route(
      Change change,
      RowVersion version,
      PartitionCursor cursor,
      Predicate<ClickHouseTableName> scripted) {
    awaitRoom();
    Shape shape = change.shape();
    if (change.op() == Op.INCLUDED) {
      // Subtract the change from the staged backfill, which then shows the table as it was before.
      if (write(shapeWriterOf(change), change, version, cursor)) {
        write(shapeWriterOf(change), change.asLogged(change.logged()), version, cursor);
      }
    } else if (change.op().hasRows()) {
      write(shapeWriterOf(change), change, version, cursor);
    } else if (isForScriptedDestinations(change)) {
      if (removesRows(change)) {
        for (TableWriter writer :
            await(writers.forLookups(), () -> writers.scripted(shape), null, null)) {
          if (scripted.test(writer.destination().target())) {
            writer.prepare(() -> writer.destination().sweep(change, version), shape, cursor);
          }
        }
      }
    } else {
      control(change, version, cursor);
    }
  }

  /** Returns whether the destination had a use for the change. */
  private boolean write(
      ShapeWriter shapeWriter, Change change, RowVersion version, PartitionCursor cursor) {
    while (true) {
      RowFormat format = awaitPrepared(shapeWriter, change, cursor).formatOf(change, version);
      if (format == null) {
        return false;
      }
      try {
        if (shapeWriter.writer().write(shapeWriter, format, change, version, cursor)) {
          sleeping.add(shapeWriter.writer());
        }
        return true;
      } catch (BadValueException e) {
        boolean widened =
            e.nullIndex() >= 0
                ? format.layout().table().isOurs() && shapeWriter.allowNull(e.nullIndex())
                : e.nearIndex() >= 0 && shapeWriter.allowNearValues(e.nearIndex());
        if (!widened) {
          throw e;
        }
      }
    }
  }

  private ShapeWriter.Prepared awaitPrepared(
      ShapeWriter shapeWriter, Change change, PartitionCursor cursor) {
    while (true) {
      ShapeWriter.Prepared prepared = shapeWriter.prepared();
      if (prepared != null) {
        return prepared;
      }

      if (!shapeWriter.writer().isPreparing()) {
        shapeWriter.request(change, cursor);
      }
      wakeWriters();
      waiter.accept(() -> !shapeWriter.writer().isPreparing());
    }
  }

  private void control(Change change, RowVersion version, PartitionCursor cursor) {
    Shape shape = change.shape();
    Op op = change.op();
    TableWriter writer = writers.of(shape);
    DestinationTable destination = writer.destination();
    if (op == Op.BEGIN) {
      // Whoever asks for a backfill may just have altered the table, ahead of the periodic check.
      shapeWriterOf(change).forgetLayout();
    }
    // A TRUNCATE of another source need not tell the table's columns.
    if (!shape.columns().isEmpty()
        && op != Op.RENAME
        && op != Op.DROP
        && (change.commit().isOrdered() || op == Op.SHAPE)
        && shapeWriterOf(change).prepared() == null) {
      shapeWriterOf(change).request(change, cursor);
    }
    switch (op) {
      case BEGIN -> writer.submit(() -> destination.begin(change), shape, cursor);
      // The rows that follow must know what has been removed.
      case TRUNCATE, SWEEP, END ->
          writer.prepare(() -> destination.sweep(change, version), shape, cursor);
      case DROP -> writer.submit(() -> destination.drop(shape), shape, cursor);
      // What follows under the new name goes to another table writer, and must find the table
      // there.
      case RENAME -> {
        var unused =
            await(
                writer,
                () -> {
                  destination.rename(shape);
                  return List.of();
                },
                shape,
                cursor);
      }
      default -> {}
    }
  }

  /** Tells the destination of a change that records before it were lost. */
  void missed(Change change, PartitionCursor cursor) {
    Shape shape = change.shape();
    TableWriter writer = writers.of(shape);
    writer.submit(() -> writer.destination().missed(shape), shape, cursor);
  }

  private List<TableWriter> await(
      TableWriter writer,
      Supplier<List<TableWriter>> work,
      @Nullable Shape shape,
      @Nullable PartitionCursor cursor) {
    if (awaited == null) {
      CompletableFuture<List<TableWriter>> result = new CompletableFuture<>();
      writer.submit(() -> result.complete(work.get()), shape, cursor);
      awaited = result;
    }
    CompletableFuture<List<TableWriter>> result = awaited;
    waiter.accept(result::isDone);
    awaited = null;
    return result.join();
  }

  /** After a rebalance or a refusal, the change that was waiting may not come again. */
  void reset() {
    awaited = null;
  }

  private ShapeWriter shapeWriterOf(Change change) {
    return shapeWriters.get(
        change.shape(),
        shape -> new ShapeWriter(shape, change.commit().isOrdered(), writers.of(shape), formats));
  }

  /**
   * Starts the table writers. That waits until the whole {@code put} is encoded, so that its rows
   * make one insert.
   */
  void wakeWriters() {
    sleeping.forEach(TableWriter::wake);
    sleeping.clear();
  }
}
