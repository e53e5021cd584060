package io.walhouse.sink.state;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Column;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A source that would write to the same table as a source of another pipeline. */
public record PlannedSource(TableOrigin origin, Route route, Set<String> columns) {

  public static PlannedSource of(Shape shape) {
    return new PlannedSource(
        shape.origin(), shape.route(), shape.columns().stream().map(Column::name).collect(toSet()));
  }

  static PlannedSource of(SourceState state) {
    return new PlannedSource(
        state.origin(),
        state.route(),
        state.columns().stream()
            .filter(ColumnBinding::live)
            .map(ColumnBinding::name)
            .collect(toSet()));
  }

  /**
   * What the user must do before this source may share a table with the first. Empty if it may.
   * Sharing needs a setting, because a pipeline with a new name may instead be meant to replace the
   * old one, whose rows would then stay.
   */
  public Optional<String> fixToJoin(PlannedSource first, Set<String> sharedSources) {
    String theirs = first.origin.server();
    if (theirs.equals(origin.server())
        || !sharedSources.containsAll(List.of(theirs, origin.server()))) {
      return Optional.of(
          "To share it, give each source a topic.prefix of its own, and set shared.sources=%s,%s on the sink. Or give one of them another dest_table in the mapper."
              .formatted(theirs, origin.server()));
    }
    // One database may have had a schema change that the other has not had yet.
    boolean alike = columns.containsAll(first.columns) || first.columns.containsAll(columns);
    return alike || route.table() != null || first.route.table() != null
        ? Optional.empty()
        : Optional.of(
            "They have different columns. In the mapper, give one of them another dest_table, or name this one as dest_table to share it.");
  }
}
