package io.walhouse.diagnostics.check;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.state.PlannedSource;
import java.util.Optional;
import java.util.Set;

/**
 * A destination that a start would create. The sink checks a second source only once the first has
 * written to the table, so a check before that must compare the sources itself.
 */
record PlannedTable(
    String sink, ClickHouseTableName target, Shape shape, Set<String> sharedSources) {
  /** Why this and a table of an earlier source could not both be written. */
  Optional<ActionableException> clashWith(PlannedTable other) {
    if (!sink.equals(other.sink) || !target.equals(other.target)) {
      return Optional.empty();
    }
    String what =
        "Both %s of %s and %s of %s would be written to %s."
            .formatted(
                other.shape.origin().table(),
                other.prefix(),
                shape.origin().table(),
                prefix(),
                target);
    return PlannedSource.of(shape)
        .fixToJoin(PlannedSource.of(other.shape), sharedSources)
        .map(fix -> new ActionableException(what, fix));
  }

  private String prefix() {
    return shape.origin().server();
  }
}
