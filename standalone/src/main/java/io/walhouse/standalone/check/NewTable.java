package io.walhouse.standalone.check;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.table.Sharer;
import io.walhouse.sink.table.Target;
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
    return Sharer.of(shape)
        .fixToJoin(Sharer.of(other.shape), sharedSources)
        .map(fix -> new Problem(what, fix));
  }

  private String prefix() {
    return shape.origin().server();
  }
}
