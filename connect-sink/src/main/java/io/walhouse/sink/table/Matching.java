package io.walhouse.sink.table;

import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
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

/** Finds which of the remembered columns each column of a shape is. */
final class Matching {
  private final Map<String, Binding> matched = new HashMap<>();
  private final List<Binding> rest = new ArrayList<>();
  private boolean confused;

  Matching(Table table, SourceState state, Shape shape, Policy policy) {
    boolean sameIds = state.origin().id() == shape.origin().id();
    for (Binding stored : state.columns()) {
      Binding binding = stored.in(table);
      if (binding.column() != null || (binding.live() && !policy.ours())) {
        rest.add(sameIds ? binding : binding.withoutId());
      }
    }
    if (policy.additive()) {
      confused = shape.columns().stream().anyMatch(this::changedIdentity);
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

  private void match(Shape shape, BiPredicate<Column, Binding> same) {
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
    Optional<Binding> namesake =
        rest.stream().filter(binding -> binding.name().equals(column.name())).findFirst();
    return column.id() != 0
        && namesake
            .map(binding -> binding.id() != 0 && binding.id() != column.id())
            .orElseGet(() -> rest.stream().anyMatch(binding -> binding.id() == column.id()));
  }

  @Nullable Binding of(Column column) {
    return matched.get(column.name());
  }

  /** The remembered columns that the shape lacks. */
  List<Binding> rest() {
    return rest;
  }

  /** The table's columns that belong to a remembered column. */
  Set<String> claimed() {
    return Stream.concat(matched.values().stream(), rest.stream())
        .map(Binding::column)
        .filter(Objects::nonNull)
        .collect(Collectors.toCollection(HashSet::new));
  }

  /**
   * Whether a column was renamed or replaced in a table that cannot follow, so old rows are wrong.
   */
  boolean needsCopy() {
    return confused;
  }
}
