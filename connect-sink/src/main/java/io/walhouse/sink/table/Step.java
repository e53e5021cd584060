package io.walhouse.sink.table;

import java.util.List;

/** One act of a {@link Migration}. A crash may follow any of them. */
sealed interface Step {
  /** Changes a table. */
  record Alter(String sql) implements Step {}

  record Remember(Target table, String source, SourceState state) implements Step {}

  record Warn(String text) implements Step {}

  /** Lets the inserts end that were sent before the table was swapped. */
  record AwaitInserts() implements Step {}

  /**
   * Has the view show the table as it is now, until the migration or the copy after it has ended.
   */
  record Freeze(Claim claim) implements Step {}

  static List<Step> alter(List<String> statements) {
    return statements.stream().<Step>map(Alter::new).toList();
  }
}
