package io.walhouse.diagnostics.verify;

import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.reader.KeyRange;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Consumer;

/**
 * Tells real differences from writes that were on their way. It reads the keys again on both
 * servers, in rounds that each wait for the stream to catch up. Rows that keep changing are sampled
 * often in between, until ClickHouse is seen with a value that Postgres had.
 */
final class DifferenceRecheck {
  private static final long BURST_NANOS = 50_000_000;
  private static final Polling POLLING = Polling.every(Duration.ofMillis(50));
  private static final int KEYS_IN_A_QUERY = 5000;

  private final TablePair pair;
  private final CatchUpWaiter catchUp;
  private final Map<String, SuspectKey> open = new LinkedHashMap<>();
  private boolean rejectedKey;
  private long nextSample;

  /** {@code unsettled} counts the keys that kept changing and never matched. */
  record Result(List<Difference> differences, int unsettled) {}

  DifferenceRecheck(TablePair pair, CatchUpWaiter catchUp, Collection<String> keys) {
    this.pair = pair;
    this.catchUp = catchUp;
    keys.forEach(key -> open.put(key, new SuspectKey(pair, key)));
  }

  Result run() throws InterruptedException {
    List<Difference> differences = new ArrayList<>();
    readSource();
    readStored();
    Instant deadline = Instant.now().plus(catchUp.timeout());
    for (int round = 1;
        !open.isEmpty() && (round <= SuspectKey.HOT_ROUNDS || Instant.now().isBefore(deadline));
        round++) {
      CatchUpWaiter.Marker marker = catchUp.mark(pair);
      sampleUntil(marker);
      readStored();
      readSource();
      pair.source().requireSameColumns();
      for (Iterator<SuspectKey> all = open.values().iterator(); all.hasNext(); ) {
        Difference difference = all.next().endRound(round, marker.lsn());
        if (difference != null) {
          differences.add(difference);
          all.remove();
        }
      }
    }
    return new Result(differences, open.size());
  }

  private void sampleUntil(CatchUpWaiter.Marker marker) throws InterruptedException {
    nextSample = System.nanoTime();
    POLLING.until(
        () -> {
          while (!open.isEmpty() && !marker.isPassed()) {
            if (System.nanoTime() - nextSample < 0 || !canLookUp()) {
              return false;
            }
            sample();
          }
          return true;
        });
  }

  /** Rows that keep changing are sampled without a break, and others a fifth of the time. */
  private void sample() {
    long start = System.nanoTime();
    boolean hot;
    do {
      readSource();
      hot = open.values().stream().anyMatch(SuspectKey::isHot);
    } while (hot && canLookUp() && System.nanoTime() - start < BURST_NANOS);
    readStored();
    long end = System.nanoTime();
    nextSample = hot ? end : end + 4 * (end - start);
  }

  private boolean canLookUp() {
    return !rejectedKey
        && open.values().stream().noneMatch(suspect -> suspect.sourceKeys().isEmpty());
  }

  private void readSource() {
    Readings readings = new Readings();
    if (!canLookUp() || !lookUp(readings)) {
      readings = new Readings();
      pair.readSource(KeyRange.ALL, readings);
    }
    readings.clear(SuspectKey::observeSource);
  }

  private boolean lookUp(Readings readings) {
    List<List<String>> keys =
        open.values().stream()
            .flatMap(suspect -> suspect.sourceKeys().stream())
            .distinct()
            .toList();
    for (int from = 0; from < keys.size() && !rejectedKey; from += KEYS_IN_A_QUERY) {
      rejectedKey =
          !pair.lookUpSource(
              keys.subList(from, Math.min(keys.size(), from + KEYS_IN_A_QUERY)), readings);
    }
    return !rejectedKey;
  }

  private void readStored() {
    if (!open.isEmpty()) {
      Readings readings = new Readings();
      pair.lookUpStored(open.keySet(), readings);
      readings.clear(SuspectKey::observeStored);
    }
  }

  /** What one pass over a server found of the open keys. */
  private final class Readings implements Consumer<ComparedRow> {
    private final Map<SuspectKey, SuspectKey.Reading> found = new HashMap<>();

    @Override
    public void accept(ComparedRow row) {
      SuspectKey suspect = open.get(row.key());
      if (suspect != null) {
        suspect.note(of(suspect), row);
      }
    }

    void clear(BiPredicate<SuspectKey, SuspectKey.Reading> isCleared) {
      open.values().removeIf(suspect -> isCleared.test(suspect, of(suspect)));
    }

    private SuspectKey.Reading of(SuspectKey suspect) {
      return found.computeIfAbsent(suspect, first -> new SuspectKey.Reading());
    }
  }
}
