package io.walhouse.standalone.check;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Column;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.table.Target;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A destination that a start would create. The sink judges a second source only once the first has
 * claimed the table, so a check before that must compare the sources itself.
 */
record NewTable(String sink, Target target, Shape shape, Set<String> sharedSources) {
  /** Why this and a table of an earlier source could not both be written. */
  Optional<Problem> clashWith(NewTable other) {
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
    if (!sharedSources.containsAll(List.of(prefix(), other.prefix()))) {
      return Optional.of(
          new Problem(
              what,
              "To share it, set shared.sources=%s,%s on the sink. Or give one of them another dest_table in the mapper."
                  .formatted(other.prefix(), prefix())));
    }
    boolean named = shape.route().table() != null || other.shape.route().table() != null;
    return named || columns().containsAll(other.columns()) || other.columns().containsAll(columns())
        ? Optional.empty()
        : Optional.of(
            new Problem(
                what,
                "They have different columns. In the mapper, give one of them another dest_table, or name this one as dest_table to share it."));
  }

  private String prefix() {
    return shape.origin().server();
  }

  private Set<String> columns() {
    return shape.columns().stream().map(Column::name).collect(toSet());
  }
}
