package io.walhouse.source.replication;

import io.walhouse.contract.Change;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.capture.RecordBuffer;
import io.walhouse.source.capture.SchemaTracker;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.capture.TupleMapper;
import io.walhouse.source.capture.UnreadableValueException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.RowTooLargeException;
import io.walhouse.source.value.Tuple;
import io.walhouse.source.wal.PgoutputParser;
import io.walhouse.source.wal.RelationMessage;
import io.walhouse.source.wal.RowDamage;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns pgoutput's messages into changes, and gives each its version. */
final class RowLoop implements PgoutputParser.Handler {
  private final PostgresSession session;
  private final StreamState streamState;
  private final SchemaTracker schemaTracker;
  private final RecordBuffer recordBuffer;
  private final Map<Long, RelationMessage> relations = new HashMap<>();
  private final Map<Long, TupleMapper[]> tupleMappers = new HashMap<>();
  private long lastOid;
  private TupleMapper[] last = {};
  private @Nullable CapturedTable announcedParent;
  private CommitPosition commit = CommitPosition.unordered(0);

  /**
   * Rises by two for each change, before any filter, since a key change is a delete and an insert.
   */
  private long ordinal;

  /** What is wrong with the row that comes next. */
  private @Nullable RowDamage damage;

  RowLoop(
      PostgresSession session,
      StreamState streamState,
      SchemaTracker schemaTracker,
      RecordBuffer recordBuffer) {
    this.session = session;
    this.streamState = streamState;
    this.schemaTracker = schemaTracker;
    this.recordBuffer = recordBuffer;
  }

  /** Reads the catalog, and follows it if it has changed. */
  void refresh() {
    if (schemaTracker.refresh()) {
      tupleMappers.clear();
      lastOid = 0;
    }
  }

  @Override
  public void begin(long commitLsn, long micros, int xid) {
    commit = streamState.begin(commitLsn, micros, xid, schemaTracker.knows(xid));
    ordinal = 0;
  }

  @Override
  public void commit(long endLsn) {
    streamState.reach(endLsn);
  }

  @Override
  public void relation(RelationMessage relation) throws InterruptedException {
    if (!schemaTracker.knows(xid())) {
      refresh();
    }
    // The stream can deliver a commit before other sessions see it.
    if (!schemaTracker.knows(xid())) {
      session.awaitVisible(xid());
      refresh();
    }
    relations.put(relation.oid(), relation);
    tupleMappers.remove(relation.oid());
    lastOid = 0;
    // A parent that publishes for its partitions is announced just before the partition.
    if (announcedParent != null && schemaTracker.containing(relation.oid()).isEmpty()) {
      schemaTracker.requireBackfill(announcedParent, commit.lsn(), "a partition came and went");
    }
    CapturedTable captured = schemaTracker.get(relation.oid());
    announcedParent = captured != null && captured.table().partitioned() ? captured : null;
  }

  @Override
  public void row(Op op, long relation, @Nullable Tuple before, @Nullable Tuple after) {
    ordinal += 2;
    announcedParent = null;
    for (TupleMapper tupleMapper : tupleMappers(relation)) {
      tupleMapper.reset(damage != null);
      try {
        if (tupleMapper.isDoubtful()) {
          followDoubt(tupleMapper, before, after);
        }
        if (!tupleMapper.captured().watcher().includes(xid())) {
          row(op, tupleMapper, before, after);
        } else {
          rowInBackfill(op, tupleMapper, before, after);
        }
      } catch (UnreadableValueException e) {
        schemaTracker.requireNoHistory(tupleMapper.captured(), e);
        schemaTracker.requireBackfill(
            tupleMapper.captured(), commit.lsn(), "one of its values cannot be read");
      }
    }
    damage = null;
  }

  @Override
  public void damaged(RowDamage next) {
    damage = damage == RowDamage.TOO_LARGE ? damage : next;
  }

  /** A doubtful row is read again by its key. Without a sound key, the table needs a backfill. */
  private void followDoubt(TupleMapper tupleMapper, @Nullable Tuple before, @Nullable Tuple after) {
    CapturedTable captured = tupleMapper.captured();
    if (damage == RowDamage.TOO_LARGE) {
      schemaTracker.requireNoHistory(
          captured, RowTooLargeException.inStreamOf(captured.table().name()));
    }
    if (captured.isKeyless()
        || (damage != null
            && (tupleMapper.hasDamagedKey(before) || tupleMapper.hasDamagedKey(after)))) {
      schemaTracker.requireBackfill(
          captured, commit.lsn(), "the WAL holds a change whose values are in doubt");
    }
  }

  /**
   * A running backfill has read this change already, but a history table still needs it. It is
   * skipped if some of its values are not in the WAL.
   */
  private void rowInBackfill(
      Op op, TupleMapper tupleMapper, @Nullable Tuple before, @Nullable Tuple after) {

    if (tupleMapper.canRead(op)) {
      CapturedTable captured = tupleMapper.captured();
      @Nullable Object[] old = before == null ? null : tupleMapper.row(before, null);
      @Nullable Object[] row = after == null ? null : tupleMapper.row(after, before);
      if (!tupleMapper.isIncomplete()) {
        recordBuffer.add(
            captured,
            new Change(captured.shape(), Op.INCLUDED, commit, ordinal - 1, old, null, row));
      }
    }
  }

  private void row(Op op, TupleMapper tupleMapper, @Nullable Tuple before, @Nullable Tuple after) {
    CapturedTable captured = tupleMapper.captured();

    if (damage == RowDamage.TOO_LARGE && captured.isKeyless()) {
      return;
    }
    if (!tupleMapper.canRead(op)) {
      schemaTracker.requireBackfill(
          captured, commit.lsn(), "the WAL holds changes made under another key or other columns");
    } else if (captured.isKeyless() || op == Op.INSERT) {
      @Nullable Object[] old = before == null ? null : tupleMapper.row(before, null);
      @Nullable Object[] row = after == null ? null : tupleMapper.row(after, before);
      tupleMapper.add(
          observedChange(captured, op, ordinal - 1, old, row), null, before, after, recordBuffer);
    } else {
      change(tupleMapper, before, after);
    }
  }

  private void change(TupleMapper tupleMapper, @Nullable Tuple before, @Nullable Tuple after) {
    CapturedTable captured = tupleMapper.captured();
    if (tupleMapper.lacksPromisedOldRow()) {
      schemaTracker.requireBackfill(
          captured, commit.lsn(), "the WAL holds changes from before it had FULL identity");
    }
    @Nullable Object[] old = before == null ? null : tupleMapper.oldRow(before);
    @Nullable Object[] row = after == null ? null : tupleMapper.row(after, before);
    if (row != null && tupleMapper.lacksKey(row)) {
      schemaTracker.requireBackfill(
          captured, commit.lsn(), "the server left a large key out of the WAL");
    } else if (row == null || (old != null && !captured.keyOf(old).equals(captured.keyOf(row)))) {
      tupleMapper.add(
          observedChange(captured, Op.DELETE, ordinal - 1, old, null),
          null,
          before,
          null,
          recordBuffer);
      if (row != null) {
        tupleMapper.add(
            observedChange(captured, Op.INSERT, ordinal, null, row),
            old,
            before,
            after,
            recordBuffer);
      }
    } else {
      boolean promisesOldRow = captured.shape().identity() == RowIdentity.KEY_AND_OLD_ROW;
      @Nullable Object[] promised =
          !promisesOldRow ? null : tupleMapper.hasWholeOldRow() ? old : row;
      tupleMapper.add(
          observedChange(captured, Op.UPDATE, ordinal - 1, promised, row),
          null,
          before,
          after,
          recordBuffer);
    }
  }

  @Override
  public void truncate(long relation) {
    ordinal += 2;
    announcedParent = null;
    for (CapturedTable captured : schemaTracker.containing(relation)) {
      if (captured.watcher().includes(xid())) {
        continue;
      }
      if (relation != captured.table().oid() || captured.table().inherited()) {
        schemaTracker.requireBackfill(captured, commit.lsn(), "a part of it was truncated");
      } else {
        captured.watcher().truncated();
        recordBuffer.add(
            captured, Change.control(captured.shape(), Op.TRUNCATE, commit, ordinal - 1));
      }
    }
  }

  /** Makes a change, and tells a running backfill of it. */
  private Change observedChange(
      CapturedTable captured,
      Op op,
      long number,
      @Nullable Object @Nullable [] before,
      @Nullable Object @Nullable [] after) {
    Change change = new Change(captured.shape(), op, commit, number, before, after);
    captured.watcher().changed(change.row());
    return change;
  }

  private TupleMapper[] tupleMappers(long oid) {
    if (oid != lastOid) {
      last = tupleMappers.computeIfAbsent(oid, this::createTupleMappers);
      lastOid = oid;
    }
    return last;
  }

  private TupleMapper[] createTupleMappers(long oid) {
    RelationMessage relation = relations.get(oid);
    if (relation == null) {
      throw new IllegalArgumentException("a row came before its relation");
    }
    return schemaTracker.containing(oid).stream()
        .map(
            captured ->
                new TupleMapper(
                    captured,
                    relation,
                    streamState.state().table(captured.table().oid()).earlier()))
        .toArray(TupleMapper[]::new);
  }

  private int xid() {
    return (int) commit.xid();
  }
}
