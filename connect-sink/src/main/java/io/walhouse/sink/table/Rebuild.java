package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.literal;
import static io.walhouse.sink.client.Sql.quote;
import static io.walhouse.sink.client.Sql.quoteAll;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Problem;
import io.walhouse.sink.types.ColumnType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Replaces one of our tables whose key must change. The new one is filled aside and swapped in, so
 * a crash leaves one or the other.
 */
final class Rebuild {
  private final Ddl ddl;
  private final Table old;
  private final Design oldDesign;
  private final Design design;
  private final List<ColumnChanges.Edit> edits;
  private final Table result;

  Rebuild(Ddl ddl, Table old, Design design, List<ColumnChanges.Edit> edits) {
    this.ddl = ddl;
    this.old = old;
    this.design = design;
    this.edits = edits.stream().filter(edit -> !Design.RESERVED.contains(edit.name())).toList();
    oldDesign = requireNonNull(old.design());
    Map<String, ColumnType> columns = new LinkedHashMap<>();
    this.edits.forEach(edit -> columns.put(edit.name(), edit.type()));
    result = design.table(old.name(), columns);
  }

  Table result() {
    return result;
  }

  /**
   * @param states what to remember about the new table, by source
   * @param soleSource the {@code _source} of the old rows, if the table had no such column
   */
  List<Step> steps(Policy policy, Map<String, SourceState> states, String soleSource) {
    boolean sameRows = keepsKey();
    if (old.shards() != null || (policy.additive() && !sameRows)) {
      throw new Problem(
          "The key of %s does not suit its source any more, and Walhouse cannot rebuild this table."
              .formatted(old.name()),
          "Give all its sources the same key columns and mode, or drop the table and have it filled again.");
    }
    Target aside = old.name().suffixed("_walhouse_" + Integer.toHexString(old.id().hashCode()));
    List<Step> steps =
        new ArrayList<>(
            Step.alter(List.of(ddl.drop(aside), ddl.createStored(aside, result, design))));
    if (sameRows) {
      steps.add(copy(old.name(), aside, soleSource, false));
    }
    states.forEach((source, state) -> steps.add(new Step.Remember(aside, source, state)));
    steps.add(new Step.Alter(ddl.exchange(old.name(), aside)));
    if (oldDesign.shared() && design.mode() != Mode.LOG) {
      // Other tasks may have written meanwhile, and their versions make a second copy harmless.
      steps.add(copy(aside, old.name(), soleSource, true));
    }
    if (!sameRows) {
      steps.add(
          new Step.Warn(
              "The key has changed, and the table is empty until its next copy."
                  + (policy.history() ? " The old rows are in " + aside + "." : "")));
    }
    if (sameRows || !policy.history()) {
      steps.add(new Step.Alter(ddl.drop(aside)));
    }
    return steps;
  }

  /** Whether the same stored columns tell the rows apart before and after. */
  private boolean keepsKey() {
    Set<String> key =
        edits.stream()
            .filter(edit -> design.key().contains(edit.name()))
            .map(edit -> edit.old() == null ? "" : edit.old().name())
            .collect(toSet());
    return design.mode() == oldDesign.mode() && key.equals(Set.copyOf(oldDesign.key()));
  }

  private Step copy(Target from, Target to, String soleSource, boolean withTombstones) {
    Map<String, String> values = new LinkedHashMap<>();
    for (ColumnChanges.Edit edit : edits) {
      if (edit.old() != null) {
        values.put(edit.name(), quote(edit.old().name()));
      }
    }
    design
        .marks()
        .keySet()
        .forEach(mark -> values.put(mark, old.column(mark) == null ? literal(soleSource) : mark));
    return new Step.Alter(
        "INSERT INTO %s (%s) SELECT %s FROM %s%s"
            .formatted(
                to.quoted(),
                quoteAll(values.keySet()),
                String.join(", ", values.values()),
                from.quoted(),
                design.mode() == Mode.LOG || withTombstones ? "" : " FINAL"));
  }
}
