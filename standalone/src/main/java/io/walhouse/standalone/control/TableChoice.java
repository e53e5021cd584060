package io.walhouse.standalone.control;

import io.walhouse.source.api.StateReport;
import java.util.List;

/**
 * Resolves a user's table names in several sources. A name selects its table in every source that
 * has one.
 */
public record TableChoice(List<String> names, List<StateReport> sources) {
  /** The names that no source replicates, or that one has in several schemas. */
  public List<String> invalid() {
    return names.stream()
        .filter(
            name ->
                sources.stream().mapToInt(state -> state.find(name).size()).max().orElse(0) != 1)
        .toList();
  }

  public List<String> available() {
    return sources.stream()
        .flatMap(state -> state.tableNames().stream())
        .distinct()
        .sorted()
        .toList();
  }

  /** Throws unless every name is valid. */
  public TableChoice checked() {
    if (!invalid().isEmpty()) {
      throw StateReport.notOneTable(invalid().get(0), available());
    }
    return this;
  }

  /** The names that the source with this index knows. */
  public List<String> of(int source) {
    return names.stream().filter(name -> !sources.get(source).find(name).isEmpty()).toList();
  }

  /** The OIDs of the tables that valid names mean in a source, each once. */
  public List<Long> oidsOf(int source) {
    return of(source).stream()
        .map(name -> sources.get(source).named(name).oid())
        .distinct()
        .toList();
  }
}
