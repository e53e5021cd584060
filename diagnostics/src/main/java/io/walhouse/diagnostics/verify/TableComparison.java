package io.walhouse.diagnostics.verify;

import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.source.reader.KeyRange;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongConsumer;

/**
 * One pass over a {@link TablePair}: compares range by range, and rechecks what differs in batches.
 */
final class TableComparison {
  /** A table with more differences than this is simply wrong, and is better backfilled whole. */
  static final int MAX_DIFFERENCES = 50_000;

  private static final int MAX_SUSPECT_VALUES = 600_000;
  private static final int PROGRESS_ROWS = 1 << 14;

  private final TablePair pair;
  private final CatchUpWaiter catchUp;
  private final int batch;
  private final List<String> suspects = new ArrayList<>();
  private final List<Difference> differences = new ArrayList<>();
  private long rows;
  private long kept;
  private int unsettled;

  TableComparison(TablePair pair, CatchUpWaiter catchUp) {
    this.pair = pair;
    this.catchUp = catchUp;
    batch = Math.min(MAX_DIFFERENCES, MAX_SUSPECT_VALUES / pair.columns().size());
  }

  /** Tells {@code progress} of each further number of rows. */
  TableComparison ofAll(LongConsumer progress) throws InterruptedException {
    pair.forEachRange(
        range -> {
          long before = rows;
          if (!isCutShort()) {
            compare(range, progress);
          }
          return rows - before;
        });
    progress.accept(rows % PROGRESS_ROWS);
    recheck();
    return this;
  }

  TableComparison ofKeys(List<Difference> earlier) throws InterruptedException {
    for (Difference difference : earlier) {
      suspect(difference.key());
    }
    recheck();
    return this;
  }

  private void compare(KeyRange range, LongConsumer progress) throws InterruptedException {
    try (RowMatcher matcher = new RowMatcher()) {
      CompletableFuture<?> stored =
          CompletableFuture.runAsync(
              () -> pair.readStored(range, row -> matcher.add(row, -1)),
              work -> DaemonThreads.named("walhouse-verify").newThread(work).start());
      pair.readSource(
          range,
          row -> {
            matcher.add(row, 1);
            if (++rows % PROGRESS_ROWS == 0) {
              progress.accept(PROGRESS_ROWS);
            }
          });
      try {
        stored.join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof RuntimeException cause ? cause : e;
      }
      matcher.drain(
          (key, surplus) -> {
            if (surplus < 0 && pair.keepsRows()) {
              kept -= surplus;
            } else {
              suspect(key);
            }
          });
    }
  }

  private void suspect(String key) throws InterruptedException {
    if (!isCutShort() && suspects.add(key) && suspects.size() >= batch) {
      recheck();
    }
  }

  private void recheck() throws InterruptedException {
    if (!suspects.isEmpty()) {
      DifferenceRecheck.Result result = new DifferenceRecheck(pair, catchUp, suspects).run();
      differences.addAll(result.differences());
      unsettled += result.unsettled();
      suspects.clear();
    }
  }

  boolean isCutShort() {
    return differences.size() >= MAX_DIFFERENCES;
  }

  List<Difference> differences() {
    return differences;
  }

  boolean hasMergedKeys() {
    return repairable().size() < differences.size();
  }

  /** The differences that a backfill can fix. */
  List<Difference> repairable() {
    return differences.stream().filter(found -> found.kind() != Difference.Kind.MERGED).toList();
  }

  long rows() {
    return rows;
  }

  /** Rows that the source lacks, in a destination that is meant to keep them. */
  long kept() {
    return kept;
  }

  int unsettled() {
    return unsettled;
  }
}
