package io.walhouse.source.backfill;

import static java.util.Objects.requireNonNullElseGet;

import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.Daemons;
import io.walhouse.source.postgres.Lookout;
import io.walhouse.source.postgres.Server;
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
public final class Readers implements AutoCloseable {
  private static final int QUEUE_BYTES = 2 << 20;

  private final Server server;
  private final Lookout lookout;
  private final ExecutorService threads;
  private final Queue<TableReader> idle = new ConcurrentLinkedQueue<>();
  private final Set<Chunk> running = ConcurrentHashMap.newKeySet();
  private final BlockingQueue<Delivery> deliveries = new LinkedBlockingQueue<>();
  private final Semaphore room = new Semaphore(QUEUE_BYTES, true);
  private final int parallelism;

  /** The sink took nothing for too long, so a chunk gave up its snapshot. */
  static final class StalledException extends RuntimeException {
    private static final long serialVersionUID = 1;

    StalledException() {
      super("The destination is not taking rows");
    }
  }

  public Readers(Server server, Lookout lookout, int parallelism) {
    this.lookout = lookout;
    this.server = server;
    this.parallelism = parallelism;
    threads = Executors.newFixedThreadPool(parallelism, Daemons.named("walhouse-backfill"));
  }

  boolean hasRoom() {
    return running.size() < parallelism;
  }

  boolean isBusy() {
    return !running.isEmpty();
  }

  void start(Chunk chunk) {
    running.add(chunk);
    threads.execute(() -> read(chunk));
  }

  private void read(Chunk chunk) {
    TableReader reader = requireNonNullElseGet(idle.poll(), () -> new TableReader(server, lookout));
    Throwable failure = null;
    try {
      chunk.read(reader, this);
      idle.add(reader);
    } catch (RuntimeException | InterruptedException | Error e) {
      failure = e;
      chunk.snapshot.completeExceptionally(e);
      reader.close();
    } finally {
      deliveries.add(new Delivery.End(chunk, failure));
    }
  }

  void hand(Delivery.Page page, Duration patience) {
    try {
      if (!room.tryAcquire(weight(page), patience.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new StalledException();
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
    deliveries.add(page);
  }

  @Nullable Delivery take(int waitMillis) throws InterruptedException {
    Delivery delivery = deliveries.poll(waitMillis, TimeUnit.MILLISECONDS);
    if (delivery instanceof Delivery.Page page) {
      room.release(weight(page));
    } else if (delivery != null) {
      running.remove(delivery.chunk());
    }
    return delivery;
  }

  private static int weight(Delivery.Page page) {
    return Math.min(Math.max(page.bytes(), QUEUE_BYTES / 16), QUEUE_BYTES);
  }

  void closeIdle() {
    for (TableReader reader; (reader = idle.poll()) != null; ) {
      reader.close();
    }
  }

  @Override
  public void close() {
    running.forEach(Chunk::cancel);
    threads.shutdownNow();
    closeIdle();
  }
}
