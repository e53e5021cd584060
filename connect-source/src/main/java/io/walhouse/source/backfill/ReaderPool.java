package io.walhouse.source.backfill;

import static java.util.Objects.requireNonNullElseGet;

import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.RowTooLargeException;
import io.walhouse.source.postgres.SessionFactory;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The threads that read chunks, and the queue, bounded in bytes, through which they deliver. */
public final class ReaderPool implements BackfillChunk.Executor, AutoCloseable {
  private static final int QUEUE_BYTES = 2 << 20;

  private final SessionFactory sessions;
  private final BlockingReadCanceller canceller;
  private final ExecutorService threads;
  private final Queue<TableReader> idle = new ConcurrentLinkedQueue<>();
  private final Set<BackfillChunk> running = ConcurrentHashMap.newKeySet();
  private final BlockingQueue<ChunkDelivery> deliveries = new LinkedBlockingQueue<>();
  private final Semaphore room = new Semaphore(QUEUE_BYTES, true);
  private final int parallelism;

  /** The memory for large rows, from before they are read until the host has taken them. */
  private final Semaphore memory = new Semaphore(RowTooLargeException.MAX_BYTES, true);

  private int takenBytes;

  /** The sink took nothing for too long, so a chunk gave up its snapshot. */
  static final class StalledException extends RuntimeException {
    private static final long serialVersionUID = 1;

    StalledException() {
      super("The destination is not taking rows");
    }
  }

  public ReaderPool(SessionFactory sessions, BlockingReadCanceller canceller, int parallelism) {
    this.canceller = canceller;
    this.sessions = sessions;
    this.parallelism = parallelism;
    threads = Executors.newFixedThreadPool(parallelism, DaemonThreads.named("walhouse-backfill"));
  }

  @Override
  public boolean hasRoom() {
    return running.size() < parallelism;
  }

  boolean isBusy() {
    return !running.isEmpty();
  }

  @Override
  public void start(BackfillChunk chunk) {
    running.add(chunk);
    threads.execute(() -> read(chunk));
  }

  private void read(BackfillChunk chunk) {
    TableReader reader =
        requireNonNullElseGet(idle.poll(), () -> new TableReader(sessions, canceller));
    Throwable failure = null;
    try {
      new ChunkReader(chunk, this).read(reader);
      idle.add(reader);
    } catch (RuntimeException | Error e) {
      failure = e;
      chunk.snapshot.completeExceptionally(e);
      reader.close();
    } finally {
      deliveries.add(new ChunkDelivery.End(chunk, failure));
    }
  }

  void reserve(int bytes, Duration timeout) {
    acquire(memory, bytes, timeout);
  }

  void free(int bytes) {
    memory.release(bytes);
  }

  /** Call once the host has taken the rows of all pages so far. */
  void freeTaken() {
    if (takenBytes > 0) {
      free(takenBytes);
      takenBytes = 0;
    }
  }

  void deliver(ChunkDelivery.Page page, Duration timeout) {
    acquire(room, weight(page), timeout);
    deliveries.add(page);
  }

  private static void acquire(Semaphore semaphore, int bytes, Duration timeout) {
    try {
      if (!semaphore.tryAcquire(bytes, timeout.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new StalledException();
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }

  @Nullable ChunkDelivery take(int waitMillis) throws InterruptedException {
    ChunkDelivery delivery = deliveries.poll(waitMillis, TimeUnit.MILLISECONDS);
    if (delivery instanceof ChunkDelivery.Page page) {
      room.release(weight(page));
      takenBytes += page.reservedBytes();
    } else if (delivery != null) {
      running.remove(delivery.chunk());
    }
    return delivery;
  }

  private static int weight(ChunkDelivery.Page page) {
    return Math.min(Math.max(page.bytes(), QUEUE_BYTES / 16), QUEUE_BYTES);
  }

  void closeIdle() {
    for (TableReader reader; (reader = idle.poll()) != null; ) {
      reader.close();
    }
  }

  @Override
  public void close() {
    running.forEach(BackfillChunk::cancel);
    threads.shutdownNow();
    closeIdle();
  }
}
