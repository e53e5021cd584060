package io.walhouse.bench;

import java.util.List;
import java.util.Map;

/** ClickHouse's MaterializedPostgreSQL database engine with its default settings. */
record MaterializedPipeline(Arena arena) implements Pipeline {
  private static final String DATABASE = "materialized";

  @Override
  public void prepare() {
    String create =
        "CREATE DATABASE %s ENGINE = MaterializedPostgreSQL(%s)"
            .formatted(DATABASE, arena.sourceArguments());
    arena
        .target()
        .query(create, Map.of("allow_experimental_database_materialized_postgresql", "1"));
    copies().forEach(copy -> copy.comparison(arena).awaitEqual());
    // The engine cannot be detached and keep its tables. A pause even spares it a cold start.
    arena.target().server().pause();
  }

  @Override
  public Run launch() {
    arena.target().server().resume();
    // The engine reports no failure: it tries again.
    return () -> {};
  }

  @Override
  public List<Copy> copies() {
    return arena.tables().stream()
        .map(table -> new Copy(table, DATABASE + "." + table, DATABASE + "." + table))
        .toList();
  }
}
