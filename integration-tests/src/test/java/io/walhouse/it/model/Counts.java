package io.walhouse.it.model;

import java.util.Map;
import java.util.TreeMap;

/** How often each kind of thing has happened in a run. */
final class Counts {
  private final Map<String, Integer> counts = new TreeMap<>();

  synchronized void add(String what) {
    counts.merge(what, 1, Integer::sum);
  }

  /** The sum of the kinds that start with these words. */
  synchronized int of(String prefix) {
    return counts.entrySet().stream()
        .filter(count -> count.getKey().startsWith(prefix))
        .mapToInt(Map.Entry::getValue)
        .sum();
  }

  @Override
  public synchronized String toString() {
    return counts.toString();
  }
}
