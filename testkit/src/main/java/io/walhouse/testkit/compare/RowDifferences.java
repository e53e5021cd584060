package io.walhouse.testkit.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Removes the rows that both sides have, and describes those that are left. */
final class RowDifferences {
  private static final int MAX_LINES = 10;
  private static final int MAX_VALUE = 120;

  /** Positive for a row that Postgres has more often. */
  private final Map<List<String>, Integer> balance = new LinkedHashMap<>();

  void addPostgres(List<String> row) {
    count(row, 1);
  }

  void addClickHouse(List<String> row) {
    count(row, -1);
  }

  private void count(List<String> row, int change) {
    balance.merge(row, change, (before, added) -> before + added == 0 ? null : before + added);
  }

  List<String> describe(List<String> columns) {
    List<List<String>> missing = side(1);
    var extra = new ArrayList<>(side(-1));
    var lines = new ArrayList<String>();
    for (List<String> row : missing.subList(0, Math.min(MAX_LINES, missing.size()))) {
      // The first column is usually the key.
      var twin =
          extra.stream().filter(other -> Objects.equals(other.get(0), row.get(0))).findFirst();
      twin.ifPresent(extra::remove);
      lines.add(
          twin.map(other -> changed(columns, row, other))
              .orElseGet(() -> "missing from ClickHouse" + whole(columns, row)));
    }
    extra.stream()
        .limit(MAX_LINES)
        .forEach(row -> lines.add("extra in ClickHouse" + whole(columns, row)));
    return lines;
  }

  private List<List<String>> side(int sign) {
    return balance.entrySet().stream()
        .filter(row -> row.getValue() * sign > 0)
        .map(Map.Entry::getKey)
        .toList();
  }

  private String whole(List<String> columns, List<String> row) {
    int times = Math.abs(balance.getOrDefault(row, 0));
    return IntStream.range(0, columns.size())
        .mapToObj(i -> columns.get(i) + "=" + show(row.get(i)))
        .collect(joining(", ", times > 1 ? " (" + times + " times): " : ": ", ""));
  }

  private static String changed(
      List<String> columns, List<String> postgres, List<String> clickHouse) {
    return IntStream.range(0, columns.size())
        .filter(i -> !Objects.equals(postgres.get(i), clickHouse.get(i)))
        .mapToObj(
            i ->
                "%s is %s in Postgres but %s in ClickHouse"
                    .formatted(columns.get(i), show(postgres.get(i)), show(clickHouse.get(i))))
        .collect(joining("; ", "row " + columns.get(0) + "=" + show(postgres.get(0)) + ": ", ""));
  }

  private static String show(@Nullable String value) {
    if (value == null) {
      return "NULL";
    }
    byte[] bytes = value.getBytes(ISO_8859_1);
    String text = new String(bytes, UTF_8);
    if (text.chars().anyMatch(c -> c == 0 || c == 0xFFFD)) {
      text = "\\x" + HexFormat.of().formatHex(bytes);
    }
    return text.length() <= MAX_VALUE
        ? "'" + text + "'"
        : "'%s...' (%d bytes)".formatted(text.substring(0, MAX_VALUE), bytes.length);
  }
}
