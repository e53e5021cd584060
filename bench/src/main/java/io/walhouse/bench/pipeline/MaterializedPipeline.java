package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import java.util.List;
import java.util.Map;

/** ClickHouse's MaterializedPostgreSQL database engine with its default settings. */
record MaterializedPipeline(TrialDatabases databases) implements MeasuredPipeline {
  private static final String DATABASE = "materialized";

  @Override
  public void prepare() {
    String create =
        "CREATE DATABASE %s ENGINE = MaterializedPostgreSQL(%s)"
            .formatted(DATABASE, databases.sourceArguments());
    databases
        .target()
        .query(create, Map.of("allow_experimental_database_materialized_postgresql", "1"));
    expectedTables().forEach(expected -> expected.comparison(databases).awaitEqual());
    // Detaching the engine would drop its tables, so its server is paused. That spares it a cold
    // start.
    databases.target().server().pause();
  }

  @Override
  public RunningPipeline launch() {
    databases.target().server().resume();
    // The engine reports no failure: it tries again.
    return () -> {};
  }

  @Override
  public List<ExpectedTable> expectedTables() {
    return databases.tables().stream()
        .map(table -> new ExpectedTable(table, DATABASE + "." + table, DATABASE + "." + table))
        .toList();
  }
}
