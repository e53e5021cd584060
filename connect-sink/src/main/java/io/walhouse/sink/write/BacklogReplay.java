package io.walhouse.sink.write;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.encode.BadValueException;
import io.walhouse.sink.hold.BacklogEntry;
import io.walhouse.sink.hold.BacklogOutlook;
import io.walhouse.sink.hold.BacklogTable;
import io.walhouse.sink.hold.StoredHold;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.sink.layout.SourceFixRequiredException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to write a held table's backlog, page by page, through a router and a table writer of
 * its own. A page is first tried as it is. If that is refused, it is tried without the changes that
 * later ones make needless.
 */
final class BacklogReplay implements AutoCloseable {
  private static final long WAIT_MILLIS = 200;

  private final HeldTable held;
  private final BacklogTable backlog;
  private final StatusReporter reporter;
  private final SenderPool senders;
  private final TableWriter writer;
  private final ChangeRouter router;
  private final OffsetTracker offsets = new OffsetTracker();
  private final PartitionCursor cursor;
  private final BacklogOutlook outlook;
  private final boolean isLog;

  /** Shapes that the destination cannot take, and whose changes a backfill replaces. */
  private final Set<Shape> skipped = new HashSet<>();

  private long position;
  private @Nullable BacklogEntry current;

  BacklogReplay(
      HeldTable held,
      ClickHouseClient server,
      SinkConfig config,
      HostCapabilities host,
      StatusReporter reporter) {
    this.held = held;
    this.reporter = reporter;
    StoredHold hold = held.stored();
    backlog = held.backlog();
    position = hold.status().replayed();
    outlook = backlog.outlook(position);
    isLog =
        new ClickHouseCatalog(server)
            .table(hold.destination())
            .filter(ClickHouseTable::isLog)
            .isPresent();
    cursor = new PartitionCursor(hold.topicPartition(), offsets);
    senders = new SenderPool(config, error -> true);
    TableWriters writers =
        new TableWriters(
            server,
            senders,
            FlushPolicy.of(config),
            reporter,
            host,
            (shape, destination) ->
                EarlierHolds.require(
                    server, config.name(), shape, destination, hold.sinceMillis()));
    writer = writers.of(hold.destination());
    router = new ChangeRouter(writers, senders, new RowFormatFactory(server, config), this::await);
  }

  /** The number of the last entry that is done. */
  long position() {
    return position;
  }

  BacklogOutlook outlook() {
    return outlook;
  }

  /** After a refusal, the first entry that is not done, as it was stored. */
  @Nullable BacklogEntry current() {
    return current;
  }

  boolean keepsHistory(Shape shape) {
    return isLog
        || shape.route().keepsHistory()
        || (shape.identity() == RowIdentity.NONE && !shape.columns().isEmpty());
  }

  /** Writes the next page, or throws what the destination has against it. */
  void writePage() {
    List<BacklogEntry> page = backlog.page(position);
    if (page.isEmpty()) {
      return;
    }
    long last = page.get(page.size() - 1).number();
    try {
      write(page, Set.of(), false);
    } catch (ActionableException e) {
      write(page, backlog.superseded(position + 1, last), true);
    }
    position = last;
  }

  private void write(List<BacklogEntry> page, Set<Long> superseded, boolean skipsNeedless) {
    long next = position + 1;
    try {
      for (BacklogEntry entry : page) {
        if (entry.number() > position) {
          next = entry.number();
          needed(entry, superseded).ifPresent(needed -> write(needed, skipsNeedless));
        }
      }
      next = Long.MAX_VALUE;
      settle();
    } catch (ActionableException e) {
      writer.flush();
      waitFor(writer::isSettled);
      ActionableException first = requireNonNullElse(writer.refusal(), e);
      position = Math.max(position, Math.min(next, offsets.lowest(cursor.partition())) - 1);
      current = page.stream().filter(entry -> entry.number() > position).findFirst().orElse(null);
      startAfresh();
      throw first;
    }
  }

  private Optional<BacklogEntry> needed(BacklogEntry stored, Set<Long> superseded) {
    BacklogEntry entry = outlook.underNewestMapper(stored);
    Shape shape = entry.change().shape();
    if (keepsHistory(shape)) {
      return Optional.of(entry).filter(any -> skipped.isEmpty() || !skipped.contains(shape));
    }
    if (outlook.isOvertaken(entry)) {
      return Optional.empty();
    }
    return superseded.contains(entry.number())
        ? BacklogOutlook.remainder(entry)
        : Optional.of(entry);
  }

  private void write(BacklogEntry entry, boolean skipsNeedless) {
    Change change = entry.change();
    Shape shape = change.shape();
    try {
      ChangeRouter.requireMapped(shape);
      cursor.enter(entry.number(), false);
      router.route(change, entry.version(), cursor, held.stored().destination()::equals);
      if (!change.op().hasRows()) {
        settle();
      }
    } catch (BadValueException e) {
      // No stored row has a key that does not fit.
      if (!skipsNeedless
          || change.op() != Op.DELETE
          || keepsHistory(shape)
          || shape.key().isEmpty()) {
        throw e;
      }
    } catch (SourceFixRequiredException e) {
      // An archive would lose the rows that the backfill does not find any more.
      if (!skipsNeedless
          || !outlook.isBackfilledLater(entry)
          || (shape.route().keepDeleted() && change.op().hasRows())) {
        throw e;
      }
      if (writer.refusal() != null) {
        if (change.op().hasRows()) {
          skipped.add(shape);
        }
        startAfresh();
      }
    }
  }

  private void startAfresh() {
    writer.abandon().forEach(OffsetTracker.Hold::release);
    router.reset();
  }

  private void settle() {
    writer.flush();
    await(writer::isSettled);
  }

  private void await(BooleanSupplier condition) {
    waitFor(() -> condition.getAsBoolean() || writer.refusal() != null);
    ActionableException refusal = writer.refusal();
    if (refusal != null) {
      throw refusal;
    }
  }

  private void waitFor(BooleanSupplier condition) {
    while (!senders.await(
        () -> condition.getAsBoolean() || senders.failure() != null,
        SenderPool.now() + WAIT_MILLIS)) {
      if (held.isRevoked() || Thread.currentThread().isInterrupted()) {
        throw new CancellationException();
      }
    }
    if (senders.failure() != null) {
      throw new ConnectException("A backlog could not be written.", senders.failure());
    }
  }

  @Override
  public void close() {
    senders.close();
    reporter.succeeded(held.stored().destination());
  }
}
