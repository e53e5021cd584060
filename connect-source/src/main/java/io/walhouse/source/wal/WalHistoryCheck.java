package io.walhouse.source.wal;

import io.walhouse.contract.Op;
import io.walhouse.source.state.ReferenceCommit;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.value.Tuple;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the WAL just before an offset again, to see whether it is still the WAL that was read then.
 * A restored server can have the same identity, timeline and slot, and have written past the
 * position. But it lacks the {@link ReferenceCommit}, or has changes between that and the position.
 */
public final class WalHistoryCheck implements PgoutputParser.Handler {
  private static final int WAIT_MILLIS = 20;

  private final long position;
  private final ReferenceCommit reference;
  private boolean needsReference;
  private boolean inTransaction;
  private long commit;
  private @Nullable Boolean verdict;

  /**
   * WAL below the slot's confirmed position needs no check, since only Walhouse confirms the slot.
   */
  public WalHistoryCheck(SourceOffset known, ReplicationSlot slot) {
    position = known.lsn();
    reference = known.referenceCommit();
    needsReference = reference.lsn() >= slot.confirmed();
    if (reference.lsn() == 0 || (!needsReference && slot.confirmed() >= position)) {
      verdict = true;
    }
  }

  public boolean isNeeded() {
    return verdict == null;
  }

  /**
   * {@code stream} starts at the reference commit or the slot's position; its WAL ends at {@code
   * end}.
   */
  public boolean agrees(WalStream stream, long end) {
    PgoutputParser pgoutput = new PgoutputParser();
    try {
      while (verdict == null) {
        ByteBuffer message = stream.next();
        if (message != null) {
          pgoutput.parse(message, this);
        } else if (!inTransaction && stream.received() >= (needsReference ? end : position)) {
          return !needsReference;
        } else {
          stream.await(WAIT_MILLIS);
        }
      }
    } catch (InterruptedException e) {
      throw new AssertionError("This handler does not wait", e);
    }
    return verdict;
  }

  @Override
  public void begin(long commitLsn, long micros, int xid) {
    inTransaction = true;
    commit = commitLsn;
    if (needsReference && micros > reference.micros()) {
      verdict = false;
    } else if (commitLsn >= position) {
      verdict = true;
    }
    needsReference = false;
  }

  @Override
  public void commit(long endLsn) {
    inTransaction = false;
  }

  @Override
  public void relation(RelationMessage relation) {}

  @Override
  public void row(Op op, long relation, @Nullable Tuple before, @Nullable Tuple after) {
    truncate(relation);
  }

  @Override
  public void truncate(long relation) {
    if (commit > reference.lsn()) {
      verdict = false;
    }
  }
}
