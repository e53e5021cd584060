package io.walhouse.sink.table;

import io.walhouse.contract.Origin;

/** Hears what happens to destinations. Called on any sender thread. */
public interface Listener {
  void changed(Target target, String sql);

  void warn(Target target, String text);

  /**
   * The destination lacks changes of the source. {@code first} is false if that was reported
   * before.
   */
  void incomplete(Target target, Origin source, boolean first);

  /** The destination has taken a BEGIN, so what it lacked of the source is on its way. */
  void begun(Target target, Origin source);
}
