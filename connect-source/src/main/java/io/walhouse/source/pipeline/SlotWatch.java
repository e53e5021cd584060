package io.walhouse.source.pipeline;

import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.wal.Slot;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks at the slot from a connection of its own, and says so when it holds WAL back. */
public final class SlotWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SlotWatch.class);
  private static final Duration SILENCE = Duration.ofSeconds(20);
  private static final Duration HELD_UP = Duration.ofSeconds(10);
  private static final Duration WARN_EVERY = Duration.ofSeconds(30);

  /** Well above the minute that a Connect worker leaves between two offsets by default. */
  private static final Duration STUCK = Duration.ofMinutes(3);

  private static final long MUCH_WAL = 2L << 30;

  private final Setup setup;
  private final Replicator replicator;
  private final LagClock clock = new LagClock();
  private volatile @Nullable Session session;
  private volatile @Nullable Slot slot;
  private Instant nextWarning = Instant.MIN;
  private Instant lastMoved = Instant.now();

  public SlotWatch(Setup setup, Replicator replicator) {
    this.setup = setup;
    this.replicator = replicator;
  }

  public void look() {
    Slot before = slot;
    replicator.checkSender(this::read);
    Slot seen = slot;
    if (before == null
        || seen == null
        || seen.confirmed() != before.confirmed()
        || seen.behind() == 0) {
      lastMoved = Instant.now();
    }
    boolean heldUp =
        replicator.waitingFor() == null && replicator.sinceLastPoll().compareTo(HELD_UP) > 0;
    boolean stuck = Instant.now().isAfter(lastMoved.plus(STUCK));
    if (seen != null
        && (heldUp || stuck || seen.retained() > MUCH_WAL)
        && Instant.now().isAfter(nextWarning)) {
      LOG.warn(
          "Slot {} keeps {} MB of WAL on the Postgres server's disk{}. It grows until Walhouse catches up or the slot is dropped.",
          setup.slot(),
          seen.retained() >> 20,
          heldUp ? " while the destination takes no rows" : "");
      nextWarning = Instant.now().plus(WARN_EVERY);
    }
  }

  /** The slot as it was last seen. Null while the server does not answer. */
  public @Nullable Slot slot() {
    return slot;
  }

  /** Null until the slot has been seen. */
  public LagClock.@Nullable Lag lag() {
    Checkpoint stored = replicator.stored();
    // Until a resync has stored its first offset, the old one belongs to another history.
    return clock.lag(
        System.nanoTime(), stored == null || stored.state().history().resync() ? 0 : stored.lsn());
  }

  private Optional<Slot> read() {
    try {
      Session open = session;
      if (open == null) {
        open = setup.server().open(SILENCE);
        session = open;
      }
      Optional<Slot> found = Slot.read(open, setup.slot());
      slot = found.orElse(null);
      // A slot that is still being created has no confirmed position.
      found
          .filter(seen -> seen.confirmed() > 0)
          .ifPresent(
              seen ->
                  clock.saw(System.nanoTime(), seen.confirmed() + seen.behind(), seen.confirmed()));
      // The next connection is refused, with the reason.
      return Prerequisites.waitingCommits(open).isEmpty() ? found : Optional.empty();
    } catch (PostgresException e) {
      slot = null;
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    Session open = session;
    session = null;
    if (open != null) {
      open.abort();
    }
  }
}
