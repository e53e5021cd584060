package io.walhouse.sink.write;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import java.util.List;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * Finds lost records by their Kafka offsets, for records without a link, such as those of format 1.
 * A consumer whose position retention has deleted moves on with no error.
 */
record OffsetGapCheck(SinkTaskContext context, long maxJump) {
  /**
   * The changes of a record whose destinations may have missed earlier ones. A worker tells its
   * position only with a commit, so one is asked for before a partition's first record is judged.
   */
  List<Change> afterGap(PartitionCursor cursor, long offset, List<Change> changes) {
    if (cursor.skippedBefore(offset) <= maxJump) {
      return List.of();
    }
    List<Change> affected = changes.stream().filter(OffsetGapCheck::needsHistory).toList();
    if (!affected.isEmpty() && cursor.offset() < 0 && !cursor.knowsHost()) {
      context.requestCommit();
      context.timeout(1);
      throw new BufferFullException("Checking that no records were lost. This is not an error.");
    }
    return affected;
  }

  private static boolean needsHistory(Change change) {
    return change.commit().isOrdered()
        && change.op() != Op.BEGIN
        && !change.shape().route().scripted();
  }
}
