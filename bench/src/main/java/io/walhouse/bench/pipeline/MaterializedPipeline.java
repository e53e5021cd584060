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
    copies().forEach(expected -> expected.comparison(databases).awaitEqual());
    // The engine cannot be detached and keep its tables. A pause even spares it a cold start.
    databases.target().server().pause();
  }

  @Override
  public RunningPipeline launch() {
    databases.target().server().resume();
    // The engine reports no failure: it tries again.
    return () -> {};
  }

  @Override
  public List<ExpectedTable> copies() {
    return databases.tables().stream()
        .map(table -> new ExpectedTable(table, DATABASE + "." + table, DATABASE + "." + table))
        .toList();
  }
}
