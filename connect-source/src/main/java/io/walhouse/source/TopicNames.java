package io.walhouse.source;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Kafka refuses a topic whose name differs from another's only in dots and underscores. Of such
 * names the first stays as it is, and the others get a suffix.
 */
final class TopicNames {
  private final Map<String, String> firstByNormalizedName = new HashMap<>();
  private final Map<String, String> given = new HashMap<>();
  private List<String> taken = List.of();

  String of(String wanted) {
    return given.computeIfAbsent(wanted, this::choose);
  }

  private String choose(String wanted) {
    String first = firstByNormalizedName.computeIfAbsent(wanted.replace('.', '_'), any -> wanted);
    return first.equals(wanted) ? wanted : "%s-%08x".formatted(wanted, wanted.hashCode());
  }

  /** The names without a suffix. Asking for these first gives every table its topic again. */
  List<String> taken() {
    if (taken.size() != firstByNormalizedName.size()) {
      taken = firstByNormalizedName.values().stream().sorted().toList();
    }
    return taken;
  }
}
