package io.walhouse.bench.pipeline;

import static java.util.stream.Collectors.joining;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.bench.workload.WritePattern;
import java.util.List;
import java.util.function.Function;

/** Reads the progress from ClickHouse tables. The first of them gets the sentinel row. */
final class TableProgressProbe implements ProgressProbe {
  private final TrialDatabases databases;
  private final WritePattern pattern;
  private final List<ExpectedTable> tables;
  private final ExpectedTable first;
  private final String sentinel;
  private final long rows;

  /** Reads Postgres now, so that this does not fall into the timed work. */
  TableProgressProbe(TrialDatabases databases, List<ExpectedTable> tables) {
    this.databases = databases;
    this.tables = tables;
    pattern = databases.workload().pattern();
    first = tables.get(0);
    sentinel = pattern.isBacklog() ? databases.workload().shape().sentinel(databases.source()) : "";
    rows = databases.source().number(count(ExpectedTable::source));
  }

  @Override
  public long progress() {
    return pattern.isBacklog()
        ? pattern.changesUpTo(ask("SELECT max(id) FROM " + first.current()))
        : ask(count(ExpectedTable::stored));
  }

  @Override
  public boolean hasEnd() {
    // A copy may arrive in any order, but counting stored rows reads no data.
    return pattern.isBacklog()
        ? ask("SELECT count() FROM " + first.current() + " WHERE " + sentinel) > 0
        : progress() >= rows;
  }

  @Override
  public boolean isComplete() {
    // Reading hundreds of views takes seconds, so it waits until enough rows are stored.
    String stored =
        "SELECT sum(rows) FROM system.parts WHERE active AND database != 'system' AND NOT startsWith(table, '_')";
    return ask(stored) >= rows && ask(count(ExpectedTable::current)) == rows;
  }

  @Override
  public void verify() {
    tables.forEach(expected -> expected.comparison(databases).assertEqual());
  }

  /** A query for the total number of rows, which both Postgres and ClickHouse accept. */
  private String count(Function<ExpectedTable, String> table) {
    return tables.stream()
        .map(expected -> "SELECT count(*) AS n FROM " + table.apply(expected))
        .collect(joining(" UNION ALL ", "SELECT sum(n) FROM (", ") counts"));
  }

  private long ask(String sql) {
    try {
      return databases.target().number(sql);
    } catch (IllegalStateException e) {
      if (String.valueOf(e.getMessage())
          .matches("(?s).*\\(UNKNOWN_(TABLE|DATABASE|IDENTIFIER)\\).*")) {
        return 0;
      }
      throw e;
    }
  }
}
