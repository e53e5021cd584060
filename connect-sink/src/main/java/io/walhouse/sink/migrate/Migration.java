package io.walhouse.sink.migrate;

import io.walhouse.sink.layout.TableLayout;
import java.util.List;
import java.util.Optional;

/**
 * The steps that fit a table to a shape, and what they lead to.
 *
 * @param view the statement that brings the view up to date, if it is not
 */
public record Migration(List<MigrationStep> steps, TableLayout layout, Optional<String> view) {

  public boolean isDone() {
    return steps.isEmpty() && view.isEmpty();
  }

  public boolean altersTable() {
    return steps.stream().anyMatch(step -> step instanceof MigrationStep.Alter);
  }
}
