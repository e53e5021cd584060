package io.walhouse.diagnostics.verify;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row that is wrong in ClickHouse although the stream has caught up.
 *
 * @param key see {@link ComparedRow#key}
 * @param sourceKey null if the source lacks the row, or has no key
 * @param since a position before the reads that proved it, so that a repair leaves later writes
 *     alone
 */
record Difference(
    Difference.Kind kind,
    String key,
    String label,
    List<String> columns,
    @Nullable List<String> sourceKey,
    long since) {
  enum Kind {
    MISSING,
    EXTRA,
    DIFFERING,
    /** Several rows of the source have this one key in the destination. */
    MERGED
  }
}
