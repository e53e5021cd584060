package io.walhouse.sink.client;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What the user's settings profile allows for one setting.
 *
 * @param value what applies if the setting is not given
 * @param min empty if there is none, like {@code max}
 */
record SettingConstraint(String value, boolean fixed, String min, String max) {
  /** Columns of system.settings and of system.merge_tree_settings. */
  static final String COLUMNS = "name, value, readonly, ifNull(min, ''), ifNull(max, '')";

  static final String ANY = "readonly OR isNotNull(min) OR isNotNull(max)";

  /** By name, from rows that begin with {@link #COLUMNS}. */
  static Map<String, SettingConstraint> parse(List<List<String>> rows) {
    return rows.stream()
        .collect(
            Collectors.toUnmodifiableMap(
                row -> row.get(0),
                row ->
                    new SettingConstraint(
                        row.get(1), row.get(2).equals("1"), row.get(3), row.get(4))));
  }

  /** The wanted value, or else the highest that is allowed. Empty to leave the setting out. */
  static Optional<String> nearest(
      Map<String, SettingConstraint> constraints, String name, String wanted) {
    SettingConstraint constraint = constraints.get(name);
    if (constraint == null || constraint.value.equals(wanted)) {
      return Optional.of(wanted);
    }
    if (constraint.fixed || isBelow(wanted, constraint.min)) {
      return Optional.empty();
    }
    return Optional.of(isBelow(constraint.max, wanted) ? constraint.max : wanted);
  }

  private static boolean isBelow(String one, String other) {
    return one.matches("[\\d.]+")
        && other.matches("[\\d.]+")
        && new BigDecimal(one).compareTo(new BigDecimal(other)) < 0;
  }
}
