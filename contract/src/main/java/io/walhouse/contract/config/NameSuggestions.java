package io.walhouse.contract.config;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Locale;
import java.util.Optional;

/** Suggests the nearest known name for one that is misspelt. */
public final class NameSuggestions {
  private static final int MAX_LISTED = 20;

  private NameSuggestions() {}

  public static String suggest(String wrong, Collection<String> known) {
    return nearest(wrong, known, 1 + wrong.length() / 4)
        .map(name -> "Did you mean \"" + name + "\"?")
        .orElseGet(() -> list(known));
  }

  static Optional<String> nearest(String wrong, Collection<String> known, int maxEdits) {
    return known.stream()
        .min(comparingInt(name -> distance(wrong, name)))
        .filter(name -> distance(wrong, name) <= maxEdits);
  }

  private static String list(Collection<String> known) {
    return known.isEmpty()
        ? "Remove it."
        : known.stream()
            .limit(MAX_LISTED)
            .collect(joining(", ", "Use one of: ", known.size() > MAX_LISTED ? ", ..." : "."));
  }

  /** Levenshtein's, ignoring letter case. */
  private static int distance(String first, String second) {
    String a = first.toLowerCase(Locale.ROOT);
    String b = second.toLowerCase(Locale.ROOT);
    int[] costs = new int[b.length() + 1];
    for (int j = 0; j < costs.length; j++) {
      costs[j] = j;
    }
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = costs[0]++;
      for (int j = 1; j < costs.length; j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = costs[j];
        costs[j] = Math.min(replace, Math.min(costs[j], costs[j - 1]) + 1);
      }
    }
    return costs[b.length()];
  }
}
