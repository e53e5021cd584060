package io.walhouse.sink.migrate;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.SourceState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Plans column changes as ALTER statements. After a crash, the next plan sees from the table which
 * drops, new types and new columns are still to do. It cannot see that for a rename, so each rename
 * is stored in the state before it runs.
 */
final class AlterPlan {
  private static final String SPARE = "_walhouse_renaming";

  private final DdlStatements ddl;
  private final ClickHouseTable table;
  private final ColumnChanges changes;
  private final List<ColumnChanges.Edit> edits;

  AlterPlan(
      DdlStatements ddl,
      ClickHouseTable table,
      ColumnChanges changes,
      List<ColumnChanges.Edit> edits) {
    this.ddl = ddl;
    this.table = table;
    this.changes = changes;
    this.edits = edits;
  }

  List<MigrationStep> steps(String source, SourceState state) {
    Map<String, String> drops = new LinkedHashMap<>();
    Map<String, String> retypes = new LinkedHashMap<>();
    Map<String, String> additions = new LinkedHashMap<>();
    for (ColumnChanges.Edit edit : edits) {
      ClickHouseTable.Column old = edit.old();
      if (old == null) {
        additions.put(
            edit.name() + " (" + edit.type() + ")",
            "ADD COLUMN IF NOT EXISTS "
                + quote(edit.name())
                + " "
                + edit.type()
                + (edit.fill().isEmpty() ? "" : " DEFAULT " + edit.fill()));
      } else if (edit.retypes()) {
        retypes.put(
            old.name() + " to " + edit.type(),
            "MODIFY COLUMN " + quote(old.name()) + " " + edit.type());
      }
    }
    changes
        .dropped()
        .forEach(
            column -> drops.put(column.name(), "DROP COLUMN IF EXISTS " + quote(column.name())));
    List<MigrationStep> steps = new ArrayList<>(alter("Drop", drops));
    steps.addAll(alter("Change", retypes));
    addRenames(source, state, steps);
    steps.addAll(alter("Add", additions));
    return steps;
  }

  /** One at a time, each to a name that is free. A cycle is broken with a spare name. */
  private void addRenames(String source, SourceState state, List<MigrationStep> steps) {
    List<ColumnChanges.Edit> wanted = edits.stream().filter(edit -> edit.old() != null).toList();
    List<ColumnChanges.Edit> now =
        new ArrayList<>(
            wanted.stream().map(edit -> edit.named(requireNonNull(edit.old()).name())).toList());
    while (!now.equals(wanted)) {
      Set<String> taken = now.stream().map(ColumnChanges.Edit::name).collect(toSet());
      List<Integer> waiting =
          IntStream.range(0, now.size())
              .filter(i -> !now.get(i).equals(wanted.get(i)))
              .boxed()
              .toList();
      int next =
          waiting.stream()
              .filter(i -> !taken.contains(wanted.get(i).name()))
              .findFirst()
              .orElse(waiting.get(0));
      String from = now.get(next).name();
      String to =
          taken.contains(wanted.get(next).name())
              ? ColumnChanges.free(SPARE, taken)
              : wanted.get(next).name();
      now.set(next, now.get(next).named(to));
      List<ColumnBinding> ahead =
          changes.bindings(now).stream()
              .map(binding -> to.equals(binding.column()) ? binding.at(to, from) : binding)
              .toList();
      steps.add(new MigrationStep.Remember(table.name(), source, state.with(ahead)));
      steps.addAll(
          alter(
              "Rename",
              Map.of(
                  from + " to " + to,
                  "RENAME COLUMN IF EXISTS " + quote(from) + " TO " + quote(to))));
    }
  }

  /** {@code commands} are keyed by the words that name their column in the summary. */
  private List<MigrationStep> alter(String verb, Map<String, String> commands) {
    return MigrationStep.alter(
        DdlChange.Kind.ALTER_TABLE,
        verb
            + (commands.size() == 1 ? " column " : " columns ")
            + String.join(", ", commands.keySet())
            + ".",
        ddl.alter(table, List.copyOf(commands.values())));
  }

  /** The table after the steps. */
  ClickHouseTable result() {
    return table.withColumns(
        edits.stream()
            .map(
                edit -> {
                  ClickHouseTable.Column old = edit.old();
                  return old == null
                      ? new ClickHouseTable.Column(edit.name(), edit.type(), true, "", false, false)
                      : new ClickHouseTable.Column(
                          edit.name(),
                          edit.type(),
                          old.writable(),
                          old.fallback(),
                          old.sorts(),
                          old.partitions());
                })
            .toList());
  }
}
