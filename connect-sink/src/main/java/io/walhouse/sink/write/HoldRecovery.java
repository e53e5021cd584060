package io.walhouse.sink.write;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.encode.BadValueException;
import io.walhouse.sink.hold.BacklogEntry;
import io.walhouse.sink.hold.BacklogOutlook;
import io.walhouse.sink.hold.StoredHold;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tries one held table again, at growing intervals, and releases it once its backlog is written.
 */
final class HoldRecovery implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(HoldRecovery.class);
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long MAX_PAUSE_MILLIS = 15_000;

  /** A long backlog gives its thread to other held tables after this time. */
  private static final long TURN_MILLIS = 10_000;

  /** The host's thread waits while the last entries are written, so they must be few. */
  private static final long CLOSING_ENTRIES = 20_000;

  private static final Polling WRITES = Polling.every(Duration.ofMillis(50));

  private final HeldTable held;
  private final HeldTables tables;
  private final HoldPolicy policy;
  private final BackfillSearch search = new BackfillSearch();
  private long pause = FIRST_PAUSE_MILLIS;
  private long backfillAskedFor;

  HoldRecovery(HeldTable held, HeldTables tables, HoldPolicy policy) {
    this.held = held;
    this.tables = tables;
    this.policy = policy;
  }

  @Override
  public void run() {
    try {
      if (!held.isRevoked() && held.isReadyForReplay()) {
        attempt();
      }
    } catch (ServerUnavailableException | CancellationException e) {
      LOG.debug("The backlog of {} was not tried to its end", held.stored().destination(), e);
    } finally {
      held.setClosing(false);
    }
    if (!held.isRevoked() && !held.stored().status().released()) {
      tables.schedule(this, pause);
    }
  }

  private void attempt() {
    if (!held.backlog().exists()) {
      giveUp();
      return;
    }
    try (BacklogReplay replay = tables.replay(held)) {
      try {
        if (catchUp(replay)) {
          LOG.info("{} has resumed", held.stored().destination());
          release();
        } else {
          pause = 0;
          StoredHold.Status status = held.stored().status();
          held.update(status.what(), status.fix(), status.row(), replay.position());
          held.save();
        }
      } catch (ActionableException e) {
        held.setClosing(false);
        pause = Math.min(Math.max(FIRST_PAUSE_MILLIS, 2 * pause), MAX_PAUSE_MILLIS);
        refused(replay, e);
      }
    }
  }

  /** Returns true if the whole backlog is written. The hold is then closing. */
  private boolean catchUp(BacklogReplay replay) {
    long end = SenderPool.now() + TURN_MILLIS;
    do {
      replay.writePage();
      if (SenderPool.now() > end || held.isRevoked()) {
        return false;
      }
    } while (held.lastWritten() - replay.position() > CLOSING_ENTRIES);
    held.setClosing(true);
    if (!WRITES.atMost(Duration.ofMillis(TURN_MILLIS)).untilOrInterrupted(held::isAllWritten)) {
      return false;
    }
    for (long before = -1;
        replay.position() > before && replay.position() < held.lastWritten();
        replay.writePage()) {
      before = replay.position();
    }
    return replay.position() >= held.lastWritten() && !held.isRevoked();
  }

  private void refused(BacklogReplay replay, ActionableException error) {
    BacklogEntry entry = replay.current();
    Shape shape = entry == null ? held.stored().shape() : entry.change().shape();
    boolean keepsHistory = replay.keepsHistory(shape);
    boolean hasLeft = replay.outlook().haveAllSourcesLeft();
    if (hasLeft && !keepsHistory && abandon(replay.outlook())) {
      return;
    }
    if (entry != null
        && entry.number() != backfillAskedFor
        && backfillWouldHelp(replay, entry, error)) {
      backfillAskedFor = entry.number();
      tables.requestBackfill(shape.origin().table());
    }
    String fix =
        policy.fix(error, shape, keepsHistory)
            + (hasLeft
                ? " To give the waiting changes up instead, run DROP TABLE %s."
                    .formatted(held.backlog().name().quoted())
                : "");
    StoredHold.Status before = held.stored().status();
    held.update(error.what(), fix, error.row(), replay.position());
    held.save();
    if (!before.what().equals(error.what()) || !before.fix().equals(fix)) {
      HeldTables.log(held.report());
    }
    if (policy.setting() == TableErrors.FAIL && search.isOver()) {
      throw error;
    }
  }

  /** A fix in Postgres does not reach a row without a key, nor the changes of an older shape. */
  private boolean backfillWouldHelp(
      BacklogReplay replay, BacklogEntry entry, ActionableException error) {
    Shape shape = entry.change().shape();
    if (shape.revision() == null
        || shape.route().scripted()
        || error instanceof RequestRefusedException) {
      return false;
    }
    return error instanceof BadValueException
        ? shape.key().isEmpty()
            && !replay.keepsHistory(shape)
            && held.backlog().isRemovedLater(entry)
        : replay.outlook().hasChangedWithoutBackfill(entry);
  }

  /**
   * Ends a hold whose sources send it nothing any more. Returns false if something has come after
   * all.
   */
  private boolean abandon(BacklogOutlook outlook) {
    held.setClosing(true);
    if (!held.isAllWritten() || held.lastWritten() > outlook.last()) {
      held.setClosing(false);
      return false;
    }
    LOG.warn(
        "{} is no longer a destination. It keeps the rows that it had when it was held.",
        held.stored().destination());
    giveUp();
    return true;
  }

  /**
   * The destination lacks the backlog's changes from now on, so it needs a backfill before it takes
   * more.
   */
  private void giveUp() {
    held.setClosing(true);
    if (WRITES.atMost(Duration.ofMillis(TURN_MILLIS)).untilOrInterrupted(held::isAllWritten)) {
      tables.markIncomplete(held);
      release();
    }
  }

  /**
   * A save without an answer may have worked, so nothing may be added to the backlog after the
   * first try.
   */
  private void release() {
    held.markReleased();
    if (!WRITES.untilOrInterrupted(this::trySave)) {
      return;
    }
    tables.remove(held);
    try {
      held.backlog().drop();
    } catch (RequestRefusedException | ServerUnavailableException e) {
      LOG.warn(
          "{} is not needed any more, but was not dropped. {}",
          held.backlog().name(),
          e.getMessage());
    }
  }

  private boolean trySave() {
    try {
      held.save();
      return true;
    } catch (ServerUnavailableException e) {
      return false;
    }
  }
}
