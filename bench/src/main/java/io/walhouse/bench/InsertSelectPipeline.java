package io.walhouse.bench;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A one-off copy by ClickHouse's own table function, into a plain MergeTree. */
record InsertSelectPipeline(Arena arena) implements Pipeline {
  @Override
  public void prepare() {
    arena
        .target()
        .execute(
            "CREATE TABLE %s ENGINE = MergeTree ORDER BY (%s) EMPTY AS %s"
                .formatted(arena.table(), arena.work().shape().key(arena.source()), select()));
  }

  @Override
  public Run launch() {
    String insert = "INSERT INTO " + arena.table() + " " + select();
    var running = CompletableFuture.runAsync(() -> arena.target().execute(insert));
    // Throws what the statement threw.
    return () -> running.getNow(null);
  }

  @Override
  public List<Copy> copies() {
    return List.of(new Copy(arena.table(), arena.table(), arena.table()));
  }

  private String select() {
    return "SELECT * FROM postgresql(" + arena.sourceArguments(arena.table()) + ")";
  }
}
