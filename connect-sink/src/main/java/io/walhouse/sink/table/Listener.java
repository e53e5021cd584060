package io.walhouse.sink.table;

import io.walhouse.contract.TableName;

/** Hears what happens to destinations. Called on any sender thread. */
public interface Listener {
  void changed(Target target, String sql);

  void warn(Target target, String text);

  /**
   * The destination lacks changes of the source. {@code first} is false if that was reported
   * before.
   */
  void incomplete(Target target, TableName source, boolean first);
}
