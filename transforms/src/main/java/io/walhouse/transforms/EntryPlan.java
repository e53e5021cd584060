package io.walhouse.transforms;

import io.walhouse.contract.Change;
import io.walhouse.contract.Shape;
import java.util.List;

/** What one entry does with the changes of one shape. */
sealed interface EntryPlan permits ColumnPlan, ScriptPlan {

  /** The shape of the control events, and of the rows unless a script makes them. */
  Shape shape();

  List<Change> map(Change change);

  /**
   * Throws if a destination that keeps history could not get the values that an update left alone.
   */
  void checkHistory();
}
