package io.walhouse.source.pipeline;

import io.walhouse.contract.Change;
import io.walhouse.contract.Commit;
import io.walhouse.contract.Identity;
import io.walhouse.contract.Op;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.capture.Captures;
import io.walhouse.source.capture.Ledger;
import io.walhouse.source.capture.Outbox;
import io.walhouse.source.capture.Projection;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.value.Tuple;
import io.walhouse.source.wal.Pgoutput;
import io.walhouse.source.wal.Relation;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** From pgoutput's messages to changes. */
final class RowLoop implements Pgoutput.Handler {
  private final Session session;
  private final Ledger ledger;
  private final Captures captures;
  private final Outbox outbox;
  private final Map<Long, Relation> relations = new HashMap<>();
  private final Map<Long, Projection[]> projections = new HashMap<>();
  private long lastOid;
  private Projection[] last = {};
  private @Nullable Capture announcedParent;
  private Commit commit = Commit.unordered(0);

  /** Each change takes two, counted before any filter, since a key change has two halves. */
  private long ordinal;

  RowLoop(Session session, Ledger ledger, Captures captures, Outbox outbox) {
    this.session = session;
    this.ledger = ledger;
    this.captures = captures;
    this.outbox = outbox;
  }

  /** Reads the catalog, and follows it if it has changed. */
  void refresh() {
    if (captures.refresh()) {
      projections.clear();
      lastOid = 0;
    }
  }

  @Override
  public void begin(long commitLsn, long micros, int xid) {
    commit = ledger.begin(commitLsn, micros, xid, captures.knows(xid));
    ordinal = 0;
  }

  @Override
  public void commit(long endLsn) {
    ledger.reach(endLsn);
  }

  @Override
  public void relation(Relation relation) throws InterruptedException {
    if (!captures.knows(xid())) {
      session.awaitVisible(xid());
      refresh();
    }
    relations.put(relation.oid(), relation);
    projections.remove(relation.oid());
    lastOid = 0;
    // A parent that publishes for its partitions is announced just before the partition.
    if (announcedParent != null && captures.showing(relation.oid()).isEmpty()) {
      captures.requireCopy(announcedParent, commit.lsn(), "a partition came and went");
    }
    Capture capture = captures.get(relation.oid());
    announcedParent = capture != null && capture.table().partitioned() ? capture : null;
  }

  @Override
  public void row(Op op, long relation, @Nullable Tuple before, @Nullable Tuple after) {
    ordinal += 2;
    announcedParent = null;
    for (Projection projection : projections(relation)) {
      if (!projection.capture().watcher().includes(xid())) {
        row(op, projection, before, after);
      } else {
        included(op, projection, before, after);
      }
    }
  }

  /**
   * A history wants it all the same. One whose values are not all in the WAL is left to the copy.
   */
  private void included(
      Op op, Projection projection, @Nullable Tuple before, @Nullable Tuple after) {
    projection.reset();
    if (projection.canRead(op)) {
      Capture capture = projection.capture();
      @Nullable Object[] old = before == null ? null : projection.row(before, null);
      @Nullable Object[] row = after == null ? null : projection.row(after, before);
      if (!projection.isIncomplete()) {
        outbox.add(
            capture, new Change(capture.shape(), Op.INCLUDED, commit, ordinal - 1, old, null, row));
      }
    }
  }

  private void row(Op op, Projection projection, @Nullable Tuple before, @Nullable Tuple after) {
    Capture capture = projection.capture();
    projection.reset();
    if (!projection.canRead(op)) {
      captures.requireCopy(
          capture, commit.lsn(), "the WAL holds changes made under another key or other columns");
    } else if (capture.isKeyless() || op == Op.INSERT) {
      @Nullable Object[] old = before == null ? null : projection.row(before, null);
      @Nullable Object[] row = after == null ? null : projection.row(after, before);
      projection.add(watched(capture, op, ordinal - 1, old, row), null, before, after, outbox);
    } else {
      change(projection, before, after);
    }
  }

  private void change(Projection projection, @Nullable Tuple before, @Nullable Tuple after) {
    Capture capture = projection.capture();
    if (projection.lacksPromisedOldRow()) {
      captures.requireCopy(
          capture, commit.lsn(), "the WAL holds changes from before it had FULL identity");
    }
    @Nullable Object[] old = before == null ? null : projection.oldRow(before);
    @Nullable Object[] row = after == null ? null : projection.row(after, before);
    if (row != null && projection.lacksKey(row)) {
      captures.requireCopy(capture, commit.lsn(), "the server left a large key out of the WAL");
    } else if (row == null || (old != null && !capture.keyOf(old).equals(capture.keyOf(row)))) {
      projection.add(
          watched(capture, Op.DELETE, ordinal - 1, old, null), null, before, null, outbox);
      if (row != null) {
        projection.add(watched(capture, Op.INSERT, ordinal, null, row), old, before, after, outbox);
      }
    } else {
      boolean promisesOldRow = capture.shape().identity() == Identity.KEY_AND_OLD_ROW;
      @Nullable Object[] promised =
          !promisesOldRow ? null : projection.hasWholeOldRow() ? old : row;
      projection.add(
          watched(capture, Op.UPDATE, ordinal - 1, promised, row), null, before, after, outbox);
    }
  }

  @Override
  public void truncate(long relation) {
    ordinal += 2;
    announcedParent = null;
    for (Capture capture : captures.showing(relation)) {
      if (capture.watcher().includes(xid())) {
        continue;
      }
      if (relation != capture.table().oid() || capture.table().inherited()) {
        captures.requireCopy(capture, commit.lsn(), "a part of it was truncated");
      } else {
        capture.watcher().truncated();
        outbox.add(capture, Change.control(capture.shape(), Op.TRUNCATE, commit, ordinal - 1));
      }
    }
  }

  /** Makes a change, and tells a running copy of it. */
  private Change watched(
      Capture capture,
      Op op,
      long number,
      @Nullable Object @Nullable [] before,
      @Nullable Object @Nullable [] after) {
    Change change = new Change(capture.shape(), op, commit, number, before, after);
    capture.watcher().changed(change.row());
    return change;
  }

  private Projection[] projections(long oid) {
    if (oid != lastOid) {
      last = projections.computeIfAbsent(oid, this::project);
      lastOid = oid;
    }
    return last;
  }

  private Projection[] project(long oid) {
    Relation relation = relations.get(oid);
    if (relation == null) {
      throw new IllegalArgumentException("a row came before its relation");
    }
    return captures.showing(oid).stream()
        .map(
            capture ->
                new Projection(
                    capture, relation, ledger.state().table(capture.table().oid()).earlier()))
        .toArray(Projection[]::new);
  }

  private int xid() {
    return (int) commit.xid();
  }
}
