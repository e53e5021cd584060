package io.walhouse.sink.table;

import java.util.List;
import java.util.Optional;

/**
 * The steps that fit a table to a shape, and what they lead to.
 *
 * @param view the statement that brings the view up to date, if it is not
 */
record Migration(List<Step> steps, Layout layout, Optional<String> view) {

  boolean isDone() {
    return steps.isEmpty() && view.isEmpty();
  }

  boolean altersTable() {
    return steps.stream().anyMatch(step -> step instanceof Step.Alter);
  }
}
