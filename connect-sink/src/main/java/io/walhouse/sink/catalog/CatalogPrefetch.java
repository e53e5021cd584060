package io.walhouse.sink.catalog;

import io.walhouse.sink.client.ClickHouseClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Reads the catalog for all tables at once, so that a start with many tables needs no four queries
 * for each. Its answers may be seconds old, so they are used only to see that a table needs no
 * change. It is discarded at the first change.
 */
public final class CatalogPrefetch implements CatalogRows {
  private static final int WORTHWHILE_TABLES = 20;
  private static final long LIFE_NANOS = Duration.ofSeconds(10).toNanos();

  private final ClickHouseClient server;
  private final Map<String, Map<String, List<List<String>>>> answers = new HashMap<>();
  private int tables;
  private long firstNanos;
  private boolean ended;

  public CatalogPrefetch(ClickHouseClient server) {
    this.server = server;
  }

  /**
   * Reads the catalog again. Tables that arrive from another task may just have been changed there.
   */
  public synchronized void restart() {
    answers.clear();
    tables = 0;
    ended = false;
  }

  public synchronized void end() {
    answers.clear();
    ended = true;
  }

  /** Whether to use it for a table that is met for the first time. */
  public synchronized boolean serves() {
    if (tables++ == 0) {
      firstNanos = System.nanoTime();
    }
    if (System.nanoTime() - firstNanos > LIFE_NANOS) {
      end();
    }
    return !ended && tables > WORTHWHILE_TABLES;
  }

  @Override
  public synchronized List<List<String>> find(
      String columns, String source, String keyColumn, String key) {
    return answers
        .computeIfAbsent(
            "SELECT %s, %s FROM %s".formatted(keyColumn, columns, source), this::byFirstColumn)
        .getOrDefault(key, List.of());
  }

  private Map<String, List<List<String>>> byFirstColumn(String sql) {
    return server.query(sql).stream()
        .collect(
            Collectors.groupingBy(
                row -> row.get(0),
                Collectors.mapping(row -> row.subList(1, row.size()), Collectors.toList())));
  }
}
