package io.walhouse.it.behaviour;

import io.walhouse.testkit.ClickHouseDatabase;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * Asks ClickHouse one question over and over, as a dashboard would, and keeps each distinct answer
 * or error.
 */
final class ContinuousQuery {
  private final Set<String> answers = new ConcurrentSkipListSet<>();
  private final ClickHouseDatabase database;
  private final String sql;

  private ContinuousQuery(ClickHouseDatabase database, String sql) {
    this.database = database;
    this.sql = sql;
  }

  /** The answers to each query from before the action until after it. */
  static List<Set<String>> during(ClickHouseDatabase database, Runnable action, String... queries) {
    List<ContinuousQuery> readers =
        Stream.of(queries).map(sql -> new ContinuousQuery(database, sql)).toList();
    var done = new AtomicBoolean();
    readers.forEach(ContinuousQuery::ask);
    var asking =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                readers.forEach(ContinuousQuery::ask);
              }
            },
            work -> new Thread(work, "reader").start());
    try {
      action.run();
    } finally {
      done.set(true);
      asking.join();
    }
    readers.forEach(ContinuousQuery::ask);
    return readers.stream().map(reader -> reader.answers).toList();
  }

  private void ask() {
    try {
      answers.add(String.join(" ", database.query(sql).get(0)));
    } catch (IllegalStateException e) {
      answers.add(e.getMessage());
    }
  }
}
