package io.walhouse.standalone.state;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.state.ReplicationState;
import java.util.List;

/**
 * The tables that some names mean, in each of several sources. A name counts in all that have it.
 */
public record TableChoice(List<String> names, List<ReplicationState> sources) {
  /** The names that no source replicates, or that one has in several schemas. */
  public List<String> invalid() {
    return names.stream()
        .filter(
            name ->
                sources.stream().mapToInt(state -> state.find(name).size()).max().orElse(0) != 1)
        .toList();
  }

  public List<String> available() {
    return sources.stream().flatMap(state -> state.names().stream()).distinct().sorted().toList();
  }

  /** Throws unless every name is valid. */
  public TableChoice checked() {
    if (!invalid().isEmpty()) {
      throw new ActionableException(
          invalid().get(0) + " does not name exactly one replicated table.",
          "Use one of: " + String.join(", ", available()) + ".");
    }
    return this;
  }

  /** The names that a source knows, by its position. */
  public List<String> of(int source) {
    return names.stream().filter(name -> !sources.get(source).find(name).isEmpty()).toList();
  }
}
