package io.walhouse.source;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Kafka refuses a topic whose name differs from another's only in dots and underscores. Of such
 * names the first stays as it is, and the others get a suffix.
 */
final class TopicNames {
  private static final int RECENT_NAMES = 1000;

  private final Map<String, String> firstByNormalizedName = new LinkedHashMap<>();
  private final Set<String> contested = new HashSet<>();
  private final Map<String, String> given = new HashMap<>();
  private @Nullable List<String> taken;

  String of(String wanted) {
    return given.computeIfAbsent(wanted, this::choose);
  }

  private String choose(String wanted) {
    String first = firstByNormalizedName.computeIfAbsent(wanted.replace('.', '_'), any -> wanted);
    taken = null;
    if (first.equals(wanted)) {
      return wanted;
    }
    contested.add(first);
    return "%s-%08x".formatted(wanted, wanted.hashCode());
  }

  /**
   * Names without a suffix. Asking for these first gives every table its topic again. The offset
   * stores them, so of those that no other table has wanted only the latest are kept.
   */
  List<String> taken() {
    if (taken == null) {
      Stream<String> recent =
          firstByNormalizedName.values().stream()
              .skip(Math.max(0, firstByNormalizedName.size() - RECENT_NAMES));
      taken = Stream.concat(contested.stream().sorted(), recent).distinct().toList();
    }
    return taken;
  }
}
