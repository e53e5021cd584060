package io.walhouse.sink.migrate;

import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.SourceState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches the columns of a shape with the columns in the stored state. */
final class ColumnMatcher {
  private final Map<String, ColumnBinding> matched = new HashMap<>();
  private final List<ColumnBinding> rest = new ArrayList<>();
  private boolean ambiguous;

  ColumnMatcher(ClickHouseTable table, SourceState state, Shape shape, SchemaPolicy policy) {
    boolean sameIds = state.origin().id() == shape.origin().id();
    for (ColumnBinding stored : state.columns()) {
      ColumnBinding binding = stored.in(table);
      if (!binding.exactText()
          && (binding.column() != null || (binding.live() && !policy.ours()))) {
        rest.add(sameIds ? binding : binding.withoutId());
      }
    }
    if (policy.additive()) {
      ambiguous = shape.columns().stream().anyMatch(this::changedIdentity);
    } else {
      match(shape, (column, binding) -> column.id() != 0 && column.id() == binding.id());
    }
    match(
        shape,
        (column, binding) ->
            binding.name().equals(column.name())
                && (binding.live() || column.name().equals(binding.column()))
                && (policy.additive() || column.id() == 0 || binding.id() == 0));
  }

  private void match(Shape shape, BiPredicate<Column, ColumnBinding> same) {
    for (Column column : shape.columns()) {
      if (!matched.containsKey(column.name())) {
        rest.stream()
            .filter(binding -> same.test(column, binding))
            .findFirst()
            .ifPresent(
                binding -> {
                  matched.put(column.name(), binding);
                  rest.remove(binding);
                });
      }
    }
  }

  private boolean changedIdentity(Column column) {
    Optional<ColumnBinding> namesake =
        rest.stream().filter(binding -> binding.name().equals(column.name())).findFirst();
    return column.id() != 0
        && namesake
            .map(binding -> binding.id() != 0 && binding.id() != column.id())
            .orElseGet(() -> rest.stream().anyMatch(binding -> binding.id() == column.id()));
  }

  @Nullable ColumnBinding of(Column column) {
    return matched.get(column.name());
  }

  /** The stored columns that the shape lacks. */
  List<ColumnBinding> rest() {
    return rest;
  }

  /** The table's columns that belong to a column of the stored state. */
  Set<String> claimed() {
    return Stream.concat(matched.values().stream(), rest.stream())
        .map(ColumnBinding::column)
        .filter(Objects::nonNull)
        .collect(Collectors.toCollection(HashSet::new));
  }

  /**
   * Whether a column was renamed or replaced in a table that cannot follow, so old rows are wrong.
   */
  boolean needsBackfill() {
    return ambiguous;
  }
}
