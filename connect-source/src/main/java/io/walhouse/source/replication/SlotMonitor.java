package io.walhouse.source.replication;

import io.walhouse.source.api.BlockingTransaction;
import io.walhouse.source.api.ReplicationLag;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.postgres.LazySession;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the slot on a connection of its own, measures the lag, and warns when the slot retains WAL.
 */
public final class SlotMonitor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SlotMonitor.class);
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(20);
  private static final Duration HELD_UP = Duration.ofSeconds(10);
  private static final Duration WARN_EVERY = Duration.ofSeconds(30);

  /** Well above the minute that a Connect worker leaves between two offsets by default. */
  private static final Duration STUCK = Duration.ofMinutes(3);

  private static final long MUCH_WAL = 2L << 30;

  private final ReplicationSettings settings;
  private final ReplicationSupervisor supervisor;
  private final LagClock clock = new LagClock();
  private final SlotCreationWait creation = new SlotCreationWait();
  private final LazySession session;
  private volatile @Nullable ReplicationSlot slot;
  private Instant nextWarning = Instant.MIN;
  private Instant lastMoved = Instant.now();

  public SlotMonitor(ReplicationSettings settings, ReplicationSupervisor supervisor) {
    this.settings = settings;
    this.supervisor = supervisor;
    session = new LazySession(() -> settings.sessions().open(READ_TIMEOUT));
  }

  public void check() {
    ReplicationSlot before = slot;
    supervisor.checkSender(this::read);
    ReplicationSlot seen = slot;
    if (before == null
        || seen == null
        || seen.confirmed() != before.confirmed()
        || seen.behind() == 0) {
      lastMoved = Instant.now();
    }
    boolean heldUp =
        supervisor.waitingFor() == null && supervisor.sinceLastPoll().compareTo(HELD_UP) > 0;
    boolean stuck = Instant.now().isAfter(lastMoved.plus(STUCK));
    if (seen != null
        && (heldUp || stuck || seen.retained() > MUCH_WAL)
        && Instant.now().isAfter(nextWarning)) {
      LOG.warn(
          "Slot {} keeps {} MB of WAL on the Postgres server's disk{}. It grows until Walhouse catches up or the slot is dropped.",
          settings.slot(),
          seen.retained() >> 20,
          heldUp ? " while the destination takes no rows" : "");
      nextWarning = Instant.now().plus(WARN_EVERY);
    }
  }

  /** The slot as it was last seen. Null while the server does not answer. */
  public @Nullable SlotReport slot() {
    ReplicationSlot seen = slot;
    return seen == null ? null : SourceReports.of(seen);
  }

  /** What the creation of the slot waits for, or null. */
  public @Nullable BlockingTransaction blocker() {
    return slot == null || supervisor.waitingFor() == null ? null : creation.blocker();
  }

  /** Null until the slot has been seen. */
  public @Nullable ReplicationLag lag() {
    SourceOffset stored = supervisor.stored();
    // Until a resync has stored its first offset, the old one belongs to another history.
    return clock.lag(
        System.nanoTime(), stored == null || stored.state().history().resync() ? 0 : stored.lsn());
  }

  private Optional<ReplicationSlot> read() {
    try {
      PostgresSession open = session.get();
      Optional<ReplicationSlot> found = ReplicationSlot.read(open, settings.slot());
      slot = found.orElse(null);
      creation.observe(open, slot);
      // A slot that is still being created has no confirmed position.
      found
          .filter(seen -> seen.confirmed() > 0)
          .ifPresent(
              seen ->
                  clock.observe(
                      System.nanoTime(), seen.confirmed() + seen.behind(), seen.confirmed()));
      // Reporting no slot forces a reconnection, which then fails with the reason.
      return PostgresPrerequisites.blocksCommits(open).isEmpty() ? found : Optional.empty();
    } catch (PostgresException e) {
      slot = null;
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    session.disconnect();
  }
}
