package io.walhouse.sink.write;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.table.DestinationTable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Does the work for one destination in order, one operation at a time. The host's thread fills open
 * batches. A sender thread closes them when they are due, so rows that arrive during an insert join
 * the next one. An operation that fails keeps its place and its offsets, and nothing behind it runs
 * until it succeeds or all is {@link #abandon abandoned}.
 */
final class TableWriter {
  private static final long FIRST_BACKOFF_MILLIS = 50;
  private static final long MAX_BACKOFF_MILLIS = 5000;

  private final DestinationTable destination;
  private final SenderPool senders;
  private final FlushPolicy flushPolicy;
  private final StatusReporter reporter;
  private final WriteCounters counters;
  private final BiConsumer<Shape, ClickHouseTableName> admission;
  private final AtomicInteger preparations = new AtomicInteger();

  private final Deque<TableOperation> operations = new ArrayDeque<>();
  private final Map<RowFormat, InsertBatch> open = new LinkedHashMap<>();
  private @Nullable RowFormat lastFormat;
  private @Nullable InsertBatch lastBatch;
  private @Nullable Future<?> nextRun;
  private boolean busy;
  private boolean running;
  private long lastStart = SenderPool.now() - Integer.MAX_VALUE;
  private long busySince;
  private long backoff;
  private volatile boolean failed;
  private volatile @Nullable ActionableException refusal;

  /** {@code admission} throws for a shape that the destination must not take yet. */
  TableWriter(
      DestinationTable destination,
      SenderPool senders,
      FlushPolicy flushPolicy,
      StatusReporter reporter,
      BiConsumer<Shape, ClickHouseTableName> admission) {
    this.destination = destination;
    this.admission = admission;
    counters = reporter.counters(destination.target());
    this.senders = senders;
    this.flushPolicy = flushPolicy;
    this.reporter = reporter;
  }

  DestinationTable destination() {
    return destination;
  }

  WriteCounters counters() {
    return counters;
  }

  void admit(Shape shape) {
    admission.accept(shape, destination.target());
  }

  boolean isPreparing() {
    return preparations.get() > 0;
  }

  /** Returns true if the table writer was idle. It then sleeps until {@link #wake}. */
  synchronized boolean write(
      ShapeWriter shapeWriter,
      RowFormat format,
      Change change,
      RowVersion version,
      PartitionCursor cursor) {
    InsertBatch batch =
        format == lastFormat && lastBatch != null ? lastBatch : batchFor(shapeWriter, format);
    if (batch.beginsReplay(change, version, cursor)) {
      close();
      batch = batchFor(shapeWriter, format);
    }
    senders.charge(batch.add(change, version, cursor));
    boolean wasIdle = becomeBusy();
    if (flushPolicy.isFull(batch)) {
      flush();
    }
    return wasIdle;
  }

  private InsertBatch batchFor(ShapeWriter shapeWriter, RowFormat format) {
    TableLayout layout = format.layout();
    // A row may take its values from any row before it.
    if ((layout.dependsOnOrder() || format.use() == RowFormat.Use.HISTORY)
        && !open.containsKey(format)
        && open.values().stream()
            .anyMatch(other -> other.layout().source().equals(layout.source()))) {
      flush();
    }
    InsertBatch batch = open.computeIfAbsent(format, any -> new InsertBatch(shapeWriter, format));
    lastFormat = format;
    lastBatch = batch;
    return batch;
  }

  /** Queues work that may change the table. No row is encoded for it until that is done. */
  void prepare(Runnable action, @Nullable Shape shape, @Nullable PartitionCursor cursor) {
    submit(new TableOperation.Control(action, true, shape, offsetOf(cursor)));
  }

  /** Queues work behind all rows so far. It holds the offset of the cursor's record. */
  void submit(Runnable action, @Nullable Shape shape, @Nullable PartitionCursor cursor) {
    submit(new TableOperation.Control(action, false, shape, offsetOf(cursor)));
  }

  private static List<OffsetTracker.Hold> offsetOf(@Nullable PartitionCursor cursor) {
    return cursor == null ? List.of() : List.of(cursor.hold());
  }

  /** The caller has charged the buffer for anything but a {@link TableOperation.Control}. */
  synchronized void submit(TableOperation operation) {
    if (operation instanceof TableOperation.Control control) {
      senders.charge(control.bytes());
      preparations.addAndGet(control.prepares() ? 1 : 0);
    }
    close();
    operations.add(operation);
    becomeBusy();
    wake();
  }

  /**
   * Why the destination has refused the first operation, if that is trouble of this table alone.
   */
  @Nullable ActionableException refusal() {
    return refusal;
  }

  synchronized TableOperation refusedOperation() {
    return operations.element();
  }

  /**
   * After a refusal, or once it is settled: drops all work, and returns the offsets that still wait
   * for it.
   */
  synchronized List<OffsetTracker.Hold> abandon() {
    close();
    List<OffsetTracker.Hold> offsets =
        operations.stream().flatMap(operation -> operation.holds().stream()).toList();
    operations.forEach(operation -> senders.charge(-operation.bytes()));
    operations.clear();
    preparations.set(0);

    refusal = null;
    running = false;
    backoff = 0;
    if (busy) {
      becomeIdle();
    }
    return offsets;
  }

  void warn(ActionableException cause) {
    reporter.warn(destination.target(), cause.what() + " " + cause.fix());
  }

  /** Sends the open batches without waiting for more rows. */
  synchronized void flush() {
    close();
    wake();
  }

  synchronized void wake() {
    if (busy && !running && backoff == 0) {
      sleep(0);
    }
  }

  /** Whether nothing more will be confirmed without new records. */
  synchronized boolean isSettled() {
    return !busy || failed || refusal != null;
  }

  private boolean becomeBusy() {
    if (busy) {
      return false;
    }
    busy = true;
    busySince = SenderPool.now();
    senders.countBusy(1);
    return true;
  }

  private void close() {
    open.values().stream().filter(batch -> batch.size() > 0).forEach(operations::add);
    open.clear();
    lastBatch = null;
  }

  private void sleep(long millis) {
    if (nextRun != null) {
      nextRun.cancel(false);
    }
    nextRun = senders.schedule(this::work, millis);
  }

  private void work() {
    TableOperation operation = next();
    if (operation != null) {
      attempt(operation);
    }
  }

  private void attempt(TableOperation operation) {
    try {
      if (!operation.isRevoked()) {
        operation.run();
      }
    } catch (ServerUnavailableException e) {
      reporter.retrying(destination.target(), e);
      backOff();
      return;
    } catch (RuntimeException | Error e) {
      if (e instanceof ActionableException error
          && !destination.target().table().isEmpty()
          && senders.holdsFor(error)) {
        reporter.succeeded(destination.target());
        refusal = error;
        senders.refused(this);
        return;
      }
      failed = true;
      throw e;
    }
    reporter.succeeded(destination.target());
    operation.holds().forEach(OffsetTracker.Hold::release);
    if (operation instanceof TableOperation.Control control && control.prepares()) {
      preparations.decrementAndGet();
    }
    senders.charge(-operation.bytes());
    finish();
  }

  private synchronized @Nullable TableOperation next() {
    if (running || !busy) {
      return null;
    }
    if (operations.isEmpty()) {
      long wait = millisUntilDue();
      if (wait > 0) {
        // Looking again early notices a pause in the traffic, or a buffer that fills.
        sleep(Math.min(wait, Math.max(FlushPolicy.QUIET_MILLIS / 2, senders.busyWriters())));
        return null;
      }
      close();
    }
    if (operations.isEmpty()) {
      becomeIdle();
      return null;
    }
    running = true;
    if (operations.element() instanceof InsertBatch) {
      lastStart = SenderPool.now();
    }
    return operations.element();
  }

  private long millisUntilDue() {
    long bytes = open.values().stream().mapToLong(InsertBatch::bytes).sum();
    if (senders.shouldFlushEarly(bytes)) {
      return 0;
    }
    long rows = open.values().stream().mapToLong(InsertBatch::size).sum();
    long age = open.values().stream().mapToLong(InsertBatch::ageMillis).min().orElse(0);
    long now = SenderPool.now();
    long wait =
        flushPolicy.millisUntilDue(
            new FlushPolicy.Waiting(
                rows, bytes, age, senders.buffered(), now - lastStart, now - busySince),
            senders.busyWriters(),
            senders.isQuiet());
    return destination.isInKeeper()
        ? Math.max(wait, flushPolicy.millisUntilKeeperIsDue(now - lastStart))
        : wait;
  }

  private synchronized void backOff() {
    running = false;
    backoff = Math.min(Math.max(2 * backoff, FIRST_BACKOFF_MILLIS), MAX_BACKOFF_MILLIS);
    sleep(backoff);
  }

  private synchronized void finish() {
    operations.remove();
    running = false;
    backoff = 0;
    if (operations.isEmpty() && open.isEmpty()) {
      becomeIdle();
    } else {
      sleep(0);
    }
  }

  private void becomeIdle() {
    busy = false;
    senders.countBusy(-1);
  }
}
