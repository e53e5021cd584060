package io.walhouse.sink.migrate;

import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.TableSource;
import java.util.List;

/** One step of a {@link Migration}. A crash may follow any of them. */
public sealed interface MigrationStep {
  /** Changes a table. */
  record Alter(DdlChange change) implements MigrationStep {
    public String sql() {
      return change.sql();
    }
  }

  record Remember(ClickHouseTableName table, String source, SourceState state)
      implements MigrationStep {}

  record Warn(String text) implements MigrationStep {}

  /** Lets the inserts end that were sent before the table was swapped. */
  record AwaitInserts() implements MigrationStep {}

  /**
   * Has the view show the table as it is now, until the migration or the backfill after it has
   * ended.
   */
  record Freeze(TableSource tableSource) implements MigrationStep {}

  static List<MigrationStep> alter(DdlChange.Kind kind, String summary, List<String> statements) {
    return statements.stream().<MigrationStep>map(sql -> new Alter(kind.of(summary, sql))).toList();
  }
}
