package io.walhouse.source.nats;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Every message from its arrival until it is confirmed, within a fixed amount of memory. Messages
 * that are held back to fill a batch may take a quarter of it. JetStream messages can wait at the
 * server, so they are pulled only while it is less than half full. The rest is for Core NATS. All
 * state is guarded by this object.
 */
final class MessageBuffer {
  private static final int MIN_BATCH_BYTES = 256;
  private static final int MAX_BATCH_BYTES = 128 << 10;

  /** Far below the 10 s after which a server cuts off a client that does not read. */
  private static final Duration BURST_TIMEOUT = Duration.ofSeconds(2);

  private final long capacity;
  private final List<Inbox> inboxes;
  private final Queue<MessageBatch> due = new ArrayDeque<>();
  private long used;
  private boolean overflowing;
  private boolean flushing;

  MessageBuffer(List<SubjectConfig> subjects, long capacity) {
    this.capacity = capacity;
    inboxes = subjects.stream().map(Inbox::new).toList();
  }

  List<Inbox> inboxes() {
    return inboxes;
  }

  /** What one subject may hold back, or ask JetStream for at once. */
  long share() {
    return capacity / 4 / inboxes.size();
  }

  /**
   * The batches that are due, oldest first, until a limit is passed. Empty if none is due in time.
   */
  synchronized List<MessageBatch> take(int maxMessages, Duration timeout)
      throws InterruptedException {
    inboxes.forEach(Inbox::checkTime);
    if (due.isEmpty()) {
      NANOSECONDS.timedWait(this, timeout.toNanos());
    }
    List<MessageBatch> batches = new ArrayList<>();
    for (int messages = 0, bytes = 0;
        messages < maxMessages && bytes < 8 * MAX_BATCH_BYTES && !due.isEmpty(); ) {
      MessageBatch batch = due.remove();
      batch.inbox.close(batch);
      batches.add(batch);
      messages += batch.size();
      bytes += batch.usedBytes();
    }
    return batches;
  }

  /** Counts a batch as stored. Its memory stays charged until it is {@link #release}d. */
  synchronized void confirm(MessageBatch batch) {
    batch.inbox.confirmed += batch.size();
  }

  synchronized void release(MessageBatch batch) {
    batch.inbox.batches.remove(batch);
    used -= batch.charge();
    overflowing &= !hasRoomForBurst();
    notifyAll();
  }

  /** From now on no message is held back to fill a batch. */
  synchronized void flush() {
    flushing = true;
    inboxes.forEach(Inbox::makeDue);
  }

  synchronized boolean isEmpty() {
    return used == 0;
  }

  synchronized boolean wantsMore() {
    return used < capacity / 2;
  }

  synchronized List<SubjectStatus> status() {
    return inboxes.stream().map(Inbox::status).toList();
  }

  private boolean fits(int charge) {
    return used == 0 || used + charge <= capacity;
  }

  private boolean hasRoomForBurst() {
    return used <= capacity * 3 / 4;
  }

  /**
   * A burst waits here, which makes the server slow its publishers. Once ClickHouse has proved too
   * slow for that, nothing waits until it has caught up.
   */
  private void awaitRoom(int charge) throws InterruptedException {
    long deadline = System.nanoTime() + BURST_TIMEOUT.toNanos();
    while (!overflowing && !(hasRoomForBurst() && fits(charge))) {
      long left = deadline - System.nanoTime();
      overflowing = left <= 0;
      NANOSECONDS.timedWait(this, left);
    }
  }

  /** One subject's share of the buffer. */
  final class Inbox {
    final SubjectConfig subject;
    private final Set<MessageBatch> batches = new LinkedHashSet<>();
    private final List<MessageBatch> waiting = new ArrayList<>();
    private @Nullable MessageBatch open;
    private int maxWaiting;
    private int lastBatchBytes;
    private int waitingMessages;
    private long waitingBytes;
    private long received;
    private long confirmed;
    private long dropped;

    private Inbox(SubjectConfig subject) {
      this.subject = subject;
      maxWaiting = subject.maxSize();
    }

    /**
     * For a server that sends no more once that many are unacknowledged; a negative number means no
     * limit. Half of them can then be written while the other half arrives.
     */
    void expectAtMost(long unacknowledged) {
      synchronized (MessageBuffer.this) {
        maxWaiting =
            unacknowledged > 0
                ? (int) Math.min(subject.maxSize(), unacknowledged / 2)
                : subject.maxSize();
      }
    }

    /**
     * If there is no room, a message without a {@code reply} is counted as dropped, and one with it
     * is left for JetStream to deliver again.
     */
    void add(long nanos, long serial, String name, String reply, byte[] payload)
        throws InterruptedException {
      synchronized (MessageBuffer.this) {
        int bytes = MessageBatch.bytesFor(name, reply, payload);
        MessageBatch batch = open != null && open.freeBytes() >= bytes ? open : openBatch(bytes);
        if (batch == null) {
          if (reply.isEmpty()) {
            received++;
            dropped++;
          }
          return;
        }
        batch.add(nanos, serial, name, reply, payload);
        received++;
        if (!waiting.isEmpty()
            && (++waitingMessages >= maxWaiting || waitingBytes > share() || flushing)) {
          makeDue();
        }
      }
    }

    /**
     * Batches grow with the traffic. A large message gets one of its own size, which wastes none.
     */
    private @Nullable MessageBatch openBatch(int bytes) throws InterruptedException {
      close(open);
      int usual = Math.min(Math.max(2 * lastBatchBytes, MIN_BATCH_BYTES), MAX_BATCH_BYTES);
      int size = bytes > MAX_BATCH_BYTES / 8 ? bytes : Math.max(bytes, usual);
      int charge = MessageBatch.chargeFor(size);
      if (!fits(charge)) {
        awaitRoom(charge);
        if (!fits(charge)) {
          return null;
        }
      }
      MessageBatch batch = new MessageBatch(this, size);
      used += charge;
      batches.add(batch);
      waiting.add(batch);
      waitingBytes += charge;
      open = batch;
      return batch;
    }

    private void close(@Nullable MessageBatch batch) {
      if (batch != null && batch == open) {
        lastBatchBytes = batch.usedBytes();
        open = null;
      }
    }

    private void checkTime() {
      if (!waiting.isEmpty()
          && Duration.ofNanos(System.nanoTime() - waiting.get(0).openedNanos)
                  .compareTo(subject.maxWait())
              >= 0) {
        makeDue();
      }
    }

    /** Where nothing is held back, a batch that is due goes on filling until it is taken. */
    private void makeDue() {
      if (subject.maxSize() > 1) {
        close(open);
      }
      due.addAll(waiting);
      waiting.clear();
      waitingMessages = 0;
      waitingBytes = 0;
      MessageBuffer.this.notifyAll();
    }

    /** The batches that are not yet released, oldest first. */
    List<MessageBatch> batches() {
      synchronized (MessageBuffer.this) {
        return List.copyOf(batches);
      }
    }

    private SubjectStatus status() {
      return new SubjectStatus(subject.name(), subject.table(), received, confirmed, dropped);
    }
  }
}
