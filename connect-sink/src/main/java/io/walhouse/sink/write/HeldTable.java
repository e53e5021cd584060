package io.walhouse.sink.write;

import io.walhouse.contract.Change;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.TableHold;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.hold.BacklogEntry;
import io.walhouse.sink.hold.BacklogRows;
import io.walhouse.sink.hold.BacklogTable;
import io.walhouse.sink.hold.HoldsTable;
import io.walhouse.sink.hold.StoredHold;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One hold while its task runs. The host's thread adds changes to its backlog, and a replay thread
 * takes them out. For the last few the hold is closing: the host's thread waits, so that its next
 * change can go to the destination.
 */
final class HeldTable {
  private static final int BATCH_BYTES = 4 << 20;
  private static final int BATCH_MILLIS = 250;

  /** For a backlog whose inserts may go through Keeper. */
  private static final int REPLICATED_BATCH_MILLIS = 1000;

  /** How long to wait for refused changes that do not come again, as after a resync. */
  private static final long REDELIVERY_MILLIS = 20_000;

  private final HoldsTable holds;
  private final BacklogTable backlog;
  private final TableWriter writer;
  private final SenderPool senders;
  private final int batchMillis;
  private StoredHold stored;
  private @Nullable Batch open;
  private long lastAdded;
  private long lastWritten;
  private RowVersion highestWritten;
  private long lastWriteMillis = SenderPool.now();
  private boolean closing;
  private volatile boolean created;
  private volatile boolean revoked;

  /** {@code last} and {@code highest} tell how far the backlog goes already. */
  HeldTable(
      StoredHold stored,
      ClickHouseClient server,
      TableWriter writer,
      SenderPool senders,
      long last,
      RowVersion highest) {
    this.stored = stored;
    this.writer = writer;
    this.senders = senders;
    batchMillis = server.isSingleServer() ? BATCH_MILLIS : REPLICATED_BATCH_MILLIS;
    holds = new HoldsTable(server);
    backlog = new BacklogTable(server, stored);
    created = stored.status().revision() > 0;
    lastAdded = last;
    lastWritten = last;
    highestWritten = highest;
  }

  synchronized StoredHold stored() {
    return stored;
  }

  BacklogTable backlog() {
    return backlog;
  }

  TableWriter writer() {
    return writer;
  }

  synchronized TableHold report() {
    return stored.report(Math.max(0, lastAdded - stored.status().replayed()));
  }

  /**
   * Queues the work that stores the hold, ahead of all that will be added. Batches that were queued
   * before have been abandoned.
   */
  synchronized void begin(RowVersion refused) {
    lastAdded = lastWritten;
    lastWriteMillis = SenderPool.now();
    stored = stored.withRefused(refused);
    update(
        stored.status().what(),
        stored.status().fix(),
        stored.status().row(),
        stored.status().replayed());
    writer.submit(() -> orFail(this::create), null, null);
  }

  private void create() {
    if (!stored().status().released()) {
      holds.create();
      backlog.create(stored().destination());
      save();
      created = true;
    }
  }

  /** Returns false if the hold is closing or has ended. */
  synchronized boolean add(Change change, RowVersion version, PartitionCursor cursor) {
    if (closing || stored.status().released()) {
      return false;
    }
    Batch batch = open;
    if (batch == null) {
      batch = new Batch(cursor.hold());
      open = batch;
      var unused = senders.schedule(this::flush, batchMillis);
    }
    senders.charge(batch.add(new BacklogEntry(++lastAdded, version, change)));
    if (batch.bytes() >= BATCH_BYTES) {
      flush();
    }
    return true;
  }

  synchronized void flush() {
    if (open != null) {
      writer.submit(open);
      open = null;
    }
  }

  /**
   * Whether the backlog has what was refused. A replay before that would succeed, and the change be
   * refused again.
   */
  synchronized boolean isReadyForReplay() {
    boolean hasRefused =
        lastWritten > 0 && !highestWritten.isBefore(RowVersion.parse(stored.refusedVersion()));
    return created && (hasRefused || SenderPool.now() - lastWriteMillis > REDELIVERY_MILLIS);
  }

  synchronized long lastWritten() {
    return lastWritten;
  }

  synchronized boolean isAllWritten() {
    return lastWritten >= lastAdded;
  }

  synchronized boolean isClosing() {
    return closing;
  }

  synchronized void setClosing(boolean value) {
    closing = value;
    flush();
  }

  /** The partition has gone to another task, which takes the hold over. */
  void revoke() {
    revoked = true;
    flush();
  }

  boolean isRevoked() {
    return revoked;
  }

  synchronized void update(String what, String fix, @Nullable String row, long replayed) {
    StoredHold.Status old = stored.status();
    stored =
        stored.with(
            new StoredHold.Status(
                what,
                fix,
                row,
                replayed,
                Math.max(0, lastWritten - replayed),
                old.released(),
                old.revision() + 1));
  }

  synchronized void markReleased() {
    StoredHold.Status old = stored.status();
    stored =
        stored.with(
            new StoredHold.Status(
                old.what(), old.fix(), null, old.replayed(), 0, true, old.revision() + 1));
  }

  void save() {
    holds.save(stored());
  }

  /** Without a stored hold the changes would be lost, so a refusal here stops the task. */
  private void orFail(Runnable work) {
    try {
      work.run();
    } catch (RequestRefusedException e) {
      StoredHold.Status status = stored().status();
      throw new HoldFailedException(status.what(), status.fix(), status.row(), e);
    }
  }

  private synchronized void written(long last, RowVersion highest) {
    lastWritten = last;
    lastWriteMillis = SenderPool.now();
    highestWritten = highestWritten.isBefore(highest) ? highest : highestWritten;
  }

  /** Entries on their way to the backlog, with the offset that waits for them. */
  private final class Batch implements TableOperation {
    private final BacklogRows rows = new BacklogRows();
    private final OffsetTracker.Hold offset;
    private long last;
    private RowVersion highest = RowVersion.ZERO;

    Batch(OffsetTracker.Hold offset) {
      this.offset = offset;
    }

    /** Returns how many bytes it grew by. */
    long add(BacklogEntry entry) {
      long before = bytes();
      rows.add(entry);
      last = entry.number();
      highest = highest.isBefore(entry.version()) ? entry.version() : highest;
      return bytes() - before;
    }

    @Override
    public void run() {
      orFail(this::append);
      written(last, highest);
    }

    /** Whoever drops the backlog gives its changes up. The next replay notices that. */
    private void append() {
      try {
        backlog.append(rows);
      } catch (RequestRefusedException e) {
        if (e.reason() != RequestRefusedException.Reason.MISSING_TABLE) {
          throw e;
        }
      }
    }

    @Override
    public long bytes() {
      return rows.bytes();
    }

    @Override
    public List<OffsetTracker.Hold> holds() {
      return List.of(offset);
    }
  }
}
