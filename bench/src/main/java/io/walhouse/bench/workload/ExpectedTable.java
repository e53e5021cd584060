package io.walhouse.bench.workload;

import io.walhouse.testkit.compare.Comparison;

/**
 * A ClickHouse table that a pipeline fills.
 *
 * @param source the table or subquery of Postgres that it must equal
 * @param stored the table that is written
 * @param current the table or view that shows the source's rows
 */
public record ExpectedTable(String source, String stored, String current) {
  public Comparison comparison(TrialDatabases databases) {
    return Comparison.ofTables(databases.source(), source, databases.target(), current);
  }
}
