package io.walhouse.source.capture;

import io.walhouse.contract.CommitPosition;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReferenceCommit;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import java.util.Arrays;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Where the stream stands, and the state that goes with it. Used by the polling thread alone. */
public final class StreamState {
  private ReplicationState state;
  private long position;
  private long catalogPosition;
  private ReferenceCommit referenceCommit;
  private @Nullable CommitPosition openTransaction;
  private Set<Integer> withheld = Set.of();

  /** Streamed transactions that other sessions may not see yet. */
  private int[] unseenXids = new int[1024];

  private int unseenCount;

  public StreamState(SourceOffset start) {
    state = start.state();
    position = start.lsn();
    referenceCommit = start.referenceCommit();
  }

  public ReplicationState state() {
    return state;
  }

  public void set(ReplicationState newState) {
    state = newState;
  }

  public void update(int job, UnaryOperator<BackfillJob> change) {
    state = state.with(state.jobs().update(job, change));
  }

  /** Sets the jobs that must not begin yet. */
  public void withhold(Set<Integer> jobs) {
    if (!jobs.equals(withheld)) {
      withheld = Set.copyOf(jobs);
      state = state.with(state.jobs());
    }
  }

  boolean mayBegin(BackfillJob job) {
    return !withheld.contains(job.id());
  }

  /** Every transaction that committed before this position has been read. */
  public long position() {
    return position;
  }

  /** See {@link SourceOffset#catalogLsn}. */
  public long catalogPosition() {
    return catalogPosition;
  }

  void catalogWasRead() {
    catalogPosition = position;
  }

  /** The transaction that is being read. */
  public @Nullable CommitPosition openTransaction() {
    return openTransaction;
  }

  public CommitPosition begin(long lsn, long micros, int xid, boolean seen) {
    if (!seen) {
      if (unseenCount == unseenXids.length) {
        unseenXids = Arrays.copyOf(unseenXids, 2 * unseenCount);
      }
      unseenXids[unseenCount++] = xid;
    }
    advanceReferenceCommit(new ReferenceCommit(lsn, micros));
    openTransaction =
        new CommitPosition(state.history().epoch(), lsn, Integer.toUnsignedLong(xid), micros);
    return openTransaction;
  }

  /** The latest commit that anything read so far may depend on. */
  ReferenceCommit referenceCommit() {
    return referenceCommit;
  }

  void advanceReferenceCommit(ReferenceCommit commit) {
    if (commit.lsn() > referenceCommit.lsn()) {
      referenceCommit = commit;
    }
  }

  public void reach(long lsn) {
    openTransaction = null;
    position = Math.max(position, lsn);
  }

  /** A place in the history for events that belong to no transaction. */
  public CommitPosition at(long lsn) {
    return new CommitPosition(state.history().epoch(), lsn, 0, System.currentTimeMillis() * 1000);
  }

  /** Streamed transactions that may not be visible yet. A query must wait for them. */
  public int[] unseenXids() {
    return Arrays.copyOf(unseenXids, unseenCount);
  }

  void forgetSeen(TransactionSnapshot snapshot) {
    int[] left =
        Arrays.stream(unseenXids, 0, unseenCount).filter(xid -> !snapshot.sees(xid)).toArray();
    System.arraycopy(left, 0, unseenXids, 0, left.length);
    unseenCount = left.length;
  }
}
