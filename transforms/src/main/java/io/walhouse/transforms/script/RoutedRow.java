package io.walhouse.transforms.script;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;

/**
 * What a script returns: a row for a destination. It is deleted there when the change was a delete,
 * and written otherwise.
 *
 * @param destination {@code table} or {@code database.table}
 * @param values plain Java values by column name, which also decide the columns' types. A null is
 *     left out.
 * @param key the names of the values that tell rows apart; empty for rows that are only appended
 * @param delete delete the row, whatever the change was
 */
public record RoutedRow(
    String destination, Map<String, ?> values, List<String> key, boolean delete) {

  public RoutedRow {
    requireNonNull(destination, "destination");
    requireNonNull(values, "values");
    key = List.copyOf(key);
  }

  public static RoutedRow to(String destination, Map<String, ?> values, String... key) {
    return new RoutedRow(destination, values, List.of(key), false);
  }

  /** For a row that an update takes out of the destination. */
  public RoutedRow asDelete() {
    return new RoutedRow(destination, values, key, true);
  }
}
