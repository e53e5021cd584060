package io.walhouse.source.postgres;

import io.walhouse.contract.runtime.DaemonThreads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends Walhouse's own reads when someone waits for their locks. DDL that waits makes all later
 * writes wait behind it. This has its own thread and connection, since a reader may itself be held
 * up by the sink; and it ends the session, since a server that cannot send ignores a cancel.
 */
public final class BlockingReadCanceller implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BlockingReadCanceller.class);
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(150);
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(20);
  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(1);
  private static final String BLOCKERS =
      """
      SELECT DISTINCT unnest(pg_blocking_pids(pid)) FROM pg_locks
      WHERE NOT granted AND locktype = 'relation'
      """;

  private final LazySession session;
  private final Map<Integer, Read> reads = new ConcurrentHashMap<>();
  private final ScheduledExecutorService thread =
      DaemonThreads.scheduler("walhouse-read-canceller", 1);

  private boolean failing;
  private long lastUse = System.nanoTime();

  /** A transaction of Walhouse that holds table locks. */
  public final class Read implements AutoCloseable {
    private final int pid;
    private final long started = System.nanoTime();
    private boolean ended;

    private Read(int pid) {
      this.pid = pid;
    }

    /** Whether its session was terminated. The answer is valid only after {@link #close}. */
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
    session = new LazySession(() -> sessions.open(READ_TIMEOUT));
    var unused =
        thread.scheduleWithFixedDelay(
            this::check,
            CHECK_INTERVAL.toMillis(),
            CHECK_INTERVAL.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  public Read watch(int pid) {
    Read read = new Read(pid);
    reads.put(pid, read);
    return read;
  }

  private void check() {
    long now = System.nanoTime();
    Map<Integer, Read> longRunning =
        reads.values().stream()
            .filter(read -> now - read.started > CHECK_INTERVAL.toNanos())
            .collect(Collectors.toMap(read -> read.pid, read -> read, (one, same) -> one));
    try {
      if (!longRunning.isEmpty()) {
        lastUse = now;
        endBlockers(longRunning);
        failing = false;
      } else if (now - lastUse > IDLE_TIMEOUT.toNanos()) {
        session.disconnect();
      }
    } catch (PostgresException e) {
      if (!failing) {
        LOG.warn("Cannot check whether Walhouse's reads block other sessions: {}", e.getMessage());
      }
      failing = true;
      session.disconnect();
    }
  }

  private void endBlockers(Map<Integer, Read> longRunning) {
    PostgresSession open = session.get();
    List<Integer> blockers = open.list(BLOCKERS, row -> row.getInt(1));
    for (Read read : longRunning.values()) {
      if (blockers.contains(read.pid) && reads.remove(read.pid, read)) {
        open.execute("SELECT pg_terminate_backend(" + read.pid + ")");
      }
    }
    if (thread.isShutdown()) {
      session.disconnect();
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
    session.disconnect();
  }
}
