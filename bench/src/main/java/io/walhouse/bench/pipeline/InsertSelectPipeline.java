package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A one-off copy by ClickHouse's own table function, into a plain MergeTree. */
record InsertSelectPipeline(TrialDatabases databases) implements MeasuredPipeline {
  @Override
  public void prepare() {
    databases
        .target()
        .execute(
            "CREATE TABLE %s ENGINE = MergeTree ORDER BY (%s) EMPTY AS %s"
                .formatted(
                    databases.table(),
                    databases.workload().shape().key(databases.source()),
                    select()));
  }

  @Override
  public RunningPipeline launch() {
    String insert = "INSERT INTO " + databases.table() + " " + select();
    var running = CompletableFuture.runAsync(() -> databases.target().execute(insert));
    // Throws what the statement threw.
    return () -> running.getNow(null);
  }

  @Override
  public List<ExpectedTable> expectedTables() {
    return List.of(new ExpectedTable(databases.table(), databases.table(), databases.table()));
  }

  private String select() {
    return "SELECT * FROM postgresql(" + databases.sourceArguments(databases.table()) + ")";
  }
}
