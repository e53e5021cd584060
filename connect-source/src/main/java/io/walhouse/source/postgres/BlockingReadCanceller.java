package io.walhouse.source.postgres;

import io.walhouse.contract.runtime.DaemonThreads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends Walhouse's own reads when someone waits for their locks. DDL that waits makes all later
 * writes wait behind it. This has its own thread and connection, since a reader may itself be held
 * up by the sink; and it ends the session, since a server that cannot send ignores a cancel.
 */
public final class BlockingReadCanceller implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BlockingReadCanceller.class);
  private static final Duration EVERY = Duration.ofMillis(150);
  private static final Duration SILENCE = Duration.ofSeconds(20);
  private static final Duration IDLE = Duration.ofMinutes(1);
  private static final String BLOCKERS =
      """
      SELECT DISTINCT unnest(pg_blocking_pids(pid)) FROM pg_locks
      WHERE NOT granted AND locktype = 'relation'
      """;

  private final SessionFactory sessions;
  private final Map<Integer, Read> reads = new ConcurrentHashMap<>();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("walhouse-lookout"));
  private volatile @Nullable PostgresSession session;
  private boolean failing;
  private long lastUse = System.nanoTime();

  /** A transaction that holds locks. */
  public final class Read implements AutoCloseable {
    private final int pid;
    private final long started = System.nanoTime();
    private boolean ended;

    private Read(int pid) {
      this.pid = pid;
    }

    /** Ask once it is closed. */
    public boolean wasEnded() {
      return ended;
    }

    @Override
    public void close() {
      if (!reads.remove(pid, this)) {
        ended = true;
      }
    }
  }

  public BlockingReadCanceller(SessionFactory sessions) {
    this.sessions = sessions;
    var unused =
        thread.scheduleWithFixedDelay(
            this::look, EVERY.toMillis(), EVERY.toMillis(), TimeUnit.MILLISECONDS);
  }

  public Read watch(int pid) {
    Read read = new Read(pid);
    reads.put(pid, read);
    return read;
  }

  private void look() {
    long now = System.nanoTime();
    Map<Integer, Read> lasting =
        reads.values().stream()
            .filter(read -> now - read.started > EVERY.toNanos())
            .collect(Collectors.toMap(read -> read.pid, read -> read, (one, same) -> one));
    try {
      if (!lasting.isEmpty()) {
        lastUse = now;
        endBlockers(lasting);
        failing = false;
      } else if (now - lastUse > IDLE.toNanos()) {
        disconnect();
      }
    } catch (PostgresException e) {
      if (!failing) {
        LOG.warn("Cannot see whether anyone waits for a lock of Walhouse's: {}", e.getMessage());
      }
      failing = true;
      disconnect();
    }
  }

  private void endBlockers(Map<Integer, Read> lasting) {
    PostgresSession open = session;
    if (open == null) {
      open = sessions.open(SILENCE);
      session = open;
    }
    List<Integer> blockers = open.list(BLOCKERS, row -> row.getInt(1));
    for (Read read : lasting.values()) {
      if (blockers.contains(read.pid) && reads.remove(read.pid, read)) {
        open.execute("SELECT pg_terminate_backend(" + read.pid + ")");
      }
    }
    if (thread.isShutdown()) {
      disconnect();
    }
  }

  private void disconnect() {
    PostgresSession open = session;
    session = null;
    if (open != null) {
      open.abort();
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
    disconnect();
  }
}
