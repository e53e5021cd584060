package io.walhouse.diagnostics.verify;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.source.reader.PostgresRowReader;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A key whose rows differed once, and what has been seen of it since. ClickHouse trails Postgres,
 * so the key is cleared as soon as ClickHouse shows anything that Postgres has shown.
 */
final class SuspectKey {
  /**
   * Rounds without a write that prove a difference. A commit can be streamed before it is visible.
   */
  private static final int QUIET_ROUNDS = 2;

  /** Rounds that prove a difference in a column that the writes to a hot row leave alone. */
  static final int HOT_ROUNDS = 6;

  private static final int MAX_STATES = 10_000;

  private final TablePair pair;
  private final String key;
  private final Set<Long> sourceStates = new HashSet<>(2);

  /** The columns that have kept one value in Postgres, and never had it in ClickHouse. */
  private final BitSet neverMatched = new BitSet();

  private @Nullable Reading source;
  private Reading stored = new Reading();
  private List<List<String>> sourceKeys;
  private String label = "";
  private boolean written;
  private int quietRounds;
  private int mergedRounds;
  private long storedAtRoundEnd;

  /** The rows that one query found for the key. */
  static final class Reading {

    private final List<List<String>> sourceKeys = new ArrayList<>(1);
    private long[] columns = {};
    private long rows;
    private long digests;
    private long xmins;
  }

  SuspectKey(TablePair pair, String key) {
    this.pair = pair;
    this.key = key;
    sourceKeys = derivedKeys();
    neverMatched.set(0, pair.columns().size());
  }

  /** The source's keys that map to this one. Empty when only a scan of the table can find them. */
  List<List<String>> sourceKeys() {
    return sourceKeys;
  }

  private List<List<String>> derivedKeys() {
    return Stream.ofNullable(pair.sourceKey(key)).toList();
  }

  boolean isHot() {
    return written;
  }

  void note(Reading reading, ComparedRow row) {
    String[] origin = row.origin();
    if (origin != null) {
      reading.xmins += ValueDigest.of(PostgresRowReader.xminOf(origin));
      if (!pair.source().table().isKeyless() && reading.rows < MAX_STATES) {
        reading.sourceKeys.add(pair.source().keyOf(origin));
      }
      if (pair.hasKey() && !pair.keepsKeysApart()) {
        // A script may give one key to several rows, of which any may have been written last.
        remember(row.digest());
      }
    }
    reading.rows++;
    reading.digests += row.digest();
    reading.columns = Stream.of(row.values()).mapToLong(ValueDigest::of).toArray();
    label = label.isEmpty() ? pair.label(row) : label;
  }

  /** Returns whether the key is cleared. */
  boolean observeSource(Reading now) {
    Reading before = requireNonNullElse(source, now);
    written |= now.digests != before.digests || now.xmins != before.xmins;
    clearSuspicion(i -> now.rows == 0 || before.rows == 0 || now.columns[i] != before.columns[i]);
    source = now;
    remember(state(now));
    sourceKeys = now.rows == 0 ? derivedKeys() : now.sourceKeys;
    return now.rows == 0 && pair.keepsRows();
  }

  /** Returns whether the key is cleared. */
  boolean observeStored(Reading now) {
    stored = now;
    long[] expected = requireNonNull(source).columns;
    clearSuspicion(i -> now.rows > 0 && now.columns[i] == expected[i]);
    return sourceStates.contains(state(now));
  }

  /**
   * Ends a round: Postgres was read, the stream caught up, and then ClickHouse and Postgres were
   * read. Null while the difference is not proved.
   */
  @Nullable Difference endRound(int round, long since) {
    Reading expected = requireNonNull(source);
    quietRounds = written ? 0 : stored.digests == storedAtRoundEnd ? quietRounds + 1 : 1;
    storedAtRoundEnd = stored.digests;
    written = false;
    sourceStates.clear();
    remember(state(expected));
    mergedRounds =
        pair.keepsKeysApart() && expected.rows > Math.max(1, stored.rows) ? mergedRounds + 1 : 0;
    if (mergedRounds > 0) {
      return mergedRounds < QUIET_ROUNDS
          ? null
          : difference(Difference.Kind.MERGED, IntStream.empty(), since);
    }
    // A row that comes and goes leaves no xmin, and a scan looks too seldom to see it.
    boolean unwatched = expected.rows == 0 && sourceKeys.isEmpty();
    boolean quiet = quietRounds >= QUIET_ROUNDS + (unwatched ? 2 : 0);
    if (!quiet
        && (round < HOT_ROUNDS || neverMatched.isEmpty() || (!pair.hasKey() && stored.rows > 0))) {
      return null;
    }
    if (stored.rows == 0 || expected.rows == 0 || !pair.hasKey()) {
      return difference(
          expected.rows > stored.rows ? Difference.Kind.MISSING : Difference.Kind.EXTRA,
          IntStream.empty(),
          since);
    }
    int[] differing =
        quiet
            ? IntStream.range(0, expected.columns.length)
                .filter(i -> expected.columns[i] != stored.columns[i])
                .toArray()
            : neverMatched.stream().toArray();
    return difference(Difference.Kind.DIFFERING, IntStream.of(differing), since);
  }

  private Difference difference(Difference.Kind sort, IntStream columns, long since) {
    return new Difference(
        sort,
        key,
        label,
        columns.mapToObj(i -> pair.columns().get(i).name()).toList(),
        sort == Difference.Kind.EXTRA || sourceKeys.isEmpty()
            ? null
            : sourceKeys.get(sourceKeys.size() - 1),
        since);
  }

  /** A log without a key may hold a row any number of times. */
  private long state(Reading reading) {
    return !pair.hasKey() && pair.keepsRows() ? Math.min(reading.rows, 1) : reading.digests;
  }

  private void clearSuspicion(IntPredicate column) {
    for (int i = neverMatched.nextSetBit(0); i >= 0; i = neverMatched.nextSetBit(i + 1)) {
      neverMatched.set(i, !column.test(i));
    }
  }

  private void remember(long state) {
    if (sourceStates.size() < MAX_STATES) {
      sourceStates.add(state);
    }
  }
}
