package io.walhouse.sink.table;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Origin;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Version;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the sink remembers about one source of one table.
 *
 * @param begins the versions of the latest BEGINs
 * @param since when the sink first met a user's table that had rows, in seconds; else 0
 */
record SourceState(
    Target target,
    Origin origin,
    Route route,
    History history,
    List<String> begins,
    long since,
    List<Binding> columns) {
  private static final int BEGINS_KEPT = 100;

  /** Whether the table has had every change since a BEGIN. */
  enum History {
    UNKNOWN,
    COMPLETE,
    /** It has not, and that has been reported. */
    INCOMPLETE
  }

  static SourceState fresh(Target target, Shape shape, long since) {
    return new SourceState(
        target, shape.origin(), shape.route(), History.UNKNOWN, List.of(), since, List.of());
  }

  SourceState following(Target name, Shape shape) {
    return new SourceState(name, shape.origin(), shape.route(), history, begins, since, columns);
  }

  SourceState with(List<Binding> bindings) {
    return new SourceState(target, origin, route, history, begins, since, bindings);
  }

  SourceState with(History other) {
    return new SourceState(target, origin, route, other, begins, since, columns);
  }

  /** After changes were missed. A gap that is known already stays known. */
  SourceState doubted() {
    return history == History.COMPLETE ? with(History.UNKNOWN) : this;
  }

  SourceState begun(Version version) {
    List<String> latest =
        Stream.concat(Stream.of(version.toString()), begins.stream())
            .distinct()
            .limit(BEGINS_KEPT)
            .toList();
    return new SourceState(target, origin, route, History.COMPLETE, latest, since, columns);
  }

  /** The table's columns that the source fills. */
  Set<String> filled() {
    return columns.stream()
        .filter(Binding::live)
        .map(Binding::column)
        .filter(Objects::nonNull)
        .collect(toSet());
  }

  /** The table's columns for some of the source's, as far as it has them. */
  List<String> columnsOf(List<String> names) {
    return names.stream()
        .flatMap(
            name ->
                columns.stream().filter(binding -> binding.live() && binding.name().equals(name)))
        .map(Binding::column)
        .filter(Objects::nonNull)
        .toList();
  }

  /** A table stays the same source when it is renamed, and when it is created anew. */
  boolean isOf(Origin other) {
    return origin.server().equals(other.server())
        && origin.database().equals(other.database())
        && (origin.table().equals(other.table())
            || (origin.id() != 0 && origin.id() == other.id()));
  }
}
