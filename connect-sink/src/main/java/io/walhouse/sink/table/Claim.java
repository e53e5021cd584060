package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.literal;
import static io.walhouse.sink.client.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Origin;
import io.walhouse.sink.client.Sql;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One source's part in a table.
 *
 * @param source the key of its state, and the value of {@code _source}; empty for a table's only
 *     source
 * @param known whether the state has been stored before
 * @param others the table's other sources, by their keys
 */
public record Claim(
    Table table, String source, SourceState state, boolean known, Map<String, SourceState> others) {

  Claim with(SourceState next) {
    return new Claim(table, source, next, known, others);
  }

  Storage storage() {
    return Storage.of(table, state, source);
  }

  /** This source's state first. */
  Stream<SourceState> states() {
    return Stream.concat(Stream.of(state), others.values().stream());
  }

  boolean isShared() {
    return !source.isEmpty() || !others.isEmpty();
  }

  /** Whether some source waits for a copy, and the view must stay as it was until then. */
  boolean isFrozen() {
    return states().anyMatch(any -> any.progress().frozen());
  }

  /** Whether the table is shared, and does not show which source a row came from. */
  boolean mixesSources() {
    return isShared()
        && storage().source() == null
        && !isUnlabelledAmongLabelled()
        && (constants().isEmpty()
            || !others.values().stream().allMatch(other -> differs(other, slot -> true)));
  }

  /** What narrows a condition on the stored rows to those of this source. */
  String scope() {
    if (storage().source() != null) {
      return " AND " + Design.SOURCE + " = " + literal(source);
    }
    if (isUnlabelledAmongLabelled()) {
      return others.keySet().stream()
          .map(Sql::literal)
          .collect(joining(", ", " AND ifNull(toString(" + Design.SOURCE + "), '') NOT IN (", ")"));
    }
    return constants().stream()
        .map(
            column ->
                " AND "
                    + quote(column)
                    + " IN ("
                    + String.join(", ", requireNonNull(state.constants().get(column)))
                    + ")")
        .collect(joining());
  }

  /** The first source of a user's table leaves {@code _source} to the server. */
  private boolean isUnlabelledAmongLabelled() {
    return !table.isOurs()
        && source.isEmpty()
        && !others.isEmpty()
        && Storage.isText(table.column(Design.SOURCE));
  }

  /** The constant columns by which this source's rows are found. */
  List<String> constants() {
    return table.columns().stream()
        .filter(slot -> state.constants().containsKey(slot.name()))
        .filter(
            slot ->
                slot.sorts()
                    || others.values().stream().anyMatch(other -> differs(other, slot::equals)))
        .map(Table.Slot::name)
        .toList();
  }

  /** Whether one of some columns has a constant for both sources, and not the same. */
  boolean differs(SourceState other, Predicate<Table.Slot> columns) {
    return table.columns().stream()
        .filter(columns)
        .anyMatch(
            slot -> {
              List<String> own = state.constants().get(slot.name());
              List<String> theirs = other.constants().get(slot.name());
              return own != null && theirs != null && Collections.disjoint(own, theirs);
            });
  }

  /**
   * A table of this source's own beside the destination. It keeps its name when the destination is
   * rebuilt.
   */
  Target companion(String purpose) {
    Origin origin = state.origin();
    String entry = requireNonNullElse(state.route().source(), "").replaceFirst("^[^#]*", "");
    return new Target(
        table.name().database(),
        "_walhouse_"
            + purpose
            + "_"
            + Sql.digest(
                table.name().table(), origin.server(), origin.database(), origin.table(), entry));
  }
}
