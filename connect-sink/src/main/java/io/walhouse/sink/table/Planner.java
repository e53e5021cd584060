package io.walhouse.sink.table;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Column;
import io.walhouse.contract.Identity;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.types.Call;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.Types;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Works out the {@link Migration} for a shape. It only reads, and refuses before anything is
 * changed.
 */
final class Planner {
  private final ClickHouse server;
  private final Rows rows;
  private final Catalog catalog;
  private final States states;
  private final Ddl ddl;
  private final Target target;
  private final Shape shape;
  private final boolean ordered;

  Planner(
      ClickHouse server, Rows rows, States states, Target target, Shape shape, boolean ordered) {
    this.rows = rows;
    this.server = server;
    this.states = states;
    this.target = target;
    this.shape = shape;
    this.ordered = ordered;
    catalog = new Catalog(server, rows);
    ddl = new Ddl(server);
  }

  Migration plan() {
    return catalog.table(target).map(this::evolve).orElseGet(this::create);
  }

  private Migration create() {
    if (shape.columns().stream().anyMatch(Column::lacksType)) {
      throw new Problem(
          "The records for " + target + " have no schema, and the table does not exist.",
          "Create the table, give each column a type in the mapper, or use a converter that keeps schemas.");
    }
    if (ordered && shape.identity() == Identity.NONE && !shape.route().append()) {
      throw new Problem(
          "The mapper leaves %s without a key, so %s cannot be created."
              .formatted(shape.origin().table(), target),
          "List the key's columns in the entry, or give it \"mode\": \"append\".");
    }
    boolean keyedLog = Mode.of(shape) == Mode.LOG && !shape.key().isEmpty();
    Map<String, ColumnType> columns = new LinkedHashMap<>();
    List<Binding> bindings = new ArrayList<>();
    for (Column column : shape.columns()) {
      String name = ColumnChanges.free(Design.columnFor(column), columns.keySet());
      // A delete may bring nothing but its key.
      columns.put(name, Types.of(column).orNull(keyedLog && !shape.key().contains(column.name())));
      bindings.add(Binding.of(column, name));
    }
    SourceState state = SourceState.fresh(target, shape, 0).with(bindings);
    Design design = design(state, shape.route().source() != null);
    Table table = design.table(target, columns);
    List<Step> steps =
        new ArrayList<>(Step.alter(server.databaseCreation(target.database()).stream().toList()));
    steps.addAll(Step.alter(ddl.create(table, design)));
    return finish(steps, table, state, List.of());
  }

  private Migration evolve(Table table) {
    String source = table.sourceOf(shape);
    Map<String, SourceState> others = new HashMap<>(states.of(table, rows));
    SourceState stored = others.remove(source);
    SourceState sole = others.remove("");
    SourceState known = stored == null ? firstContact(table, shape, server) : stored;
    checkOwner(table, known);

    Policy policy = Policy.of(table, shape, ordered);
    ColumnChanges changes = new ColumnChanges(server, table, known, shape, policy);
    List<ColumnChanges.Edit> edits = changes.named(slot -> isPinned(table, slot));
    SourceState state =
        (changes.needsCopy() ? known.doubted() : known)
            .following(target, shape)
            .with(changes.bindings(edits));
    List<Step> steps = new ArrayList<>();
    Table result;
    if (needsRebuild(table, state, changes, edits)) {
      edits = changes.named(slot -> false);
      state = state.with(changes.bindings(edits));
      Rebuild rebuild = new Rebuild(ddl, table, redesign(table, state), edits);
      Map<String, SourceState> all = new HashMap<>(others);
      all.put(source, state);
      steps.addAll(
          rebuild.steps(policy, all, sole == null ? source : sole.origin().table().toString()));
      result = rebuild.result();
    } else {
      Alteration alteration = new Alteration(ddl, table, changes, edits);
      steps.addAll(alteration.steps(source, state));
      if (!state.equals(stored)) {
        steps.add(new Step.Remember(target, source, state));
      }
      result = alteration.result();
    }
    changes.warnings().forEach(text -> steps.add(new Step.Warn(text)));
    Migration migration = finish(steps, result, state, others.values());
    if (stored == null
        && migration.layout().removal() == Layout.Removal.IGNORE
        && shape.identity() != Identity.NONE) {
      steps.add(
          new Step.Warn(
              "The table is a log with no column op or _deleted, so deletes are not recorded."));
    }
    return migration;
  }

  static SourceState firstContact(Table table, Shape shape, ClickHouse server) {
    Target target = table.name();
    boolean inherited =
        !table.isOurs()
            && table.engine().name().endsWith("MergeTree")
            && server.exists("SELECT 1 FROM " + target.quoted());
    return SourceState.fresh(
        target,
        shape,
        inherited ? Long.parseLong(server.query("SELECT toUInt32(now())").get(0).get(0)) : 0);
  }

  private Migration finish(
      List<Step> steps, Table table, SourceState state, Collection<SourceState> others) {
    Layout layout = Layout.of(shape, table, state);
    return new Migration(
        steps,
        layout,
        state,
        new CurrentView(layout, state, others).creation(catalog.entry(target.view()), ddl));
  }

  /** Several topics of another source may be sent to one table on purpose. */
  private void checkOwner(Table table, SourceState known) {
    if (!known.isOf(shape.origin()) && (ordered || shape.route().table() == null)) {
      throw new Problem(
          "Both %s and %s would be written to %s."
              .formatted(describe(known.origin()), describe(shape.origin()), target),
          "Give one of them another dest_table in the mapper. If the second replaces the first, run "
              + states.forgetting(table)
              + ".");
    }
  }

  private static String describe(Origin origin) {
    return origin.table() + " (" + origin.server() + ", database " + origin.database() + ")";
  }

  /** ClickHouse renames no column that a key, the engine or a materialized view names. */
  private static boolean isPinned(Table table, Table.Slot slot) {
    return slot.inKey()
        || table.has(Table.Trait.WATCHED)
        || table.engine().arguments().contains(slot.name())
        || (table.shards() != null && Call.identifiers(table.shards().key()).contains(slot.name()));
  }

  private boolean needsRebuild(
      Table table, SourceState state, ColumnChanges changes, List<ColumnChanges.Edit> edits) {
    return table.isOurs()
        && (!redesign(table, state).equals(table.design())
            || changes.dropped().stream().anyMatch(Table.Slot::inKey)
            || edits.stream()
                .anyMatch(edit -> edit.old() != null && edit.old().inKey() && edit.retypes()));
  }

  private Design redesign(Table table, SourceState state) {
    Design old = requireNonNull(table.design());
    Design wanted = design(state, old.shared() || shape.route().source() != null);
    if ((old.mode() == Mode.LOG) != (wanted.mode() == Mode.LOG)) {
      if (!ordered && !shape.route().append()) {
        return old;
      }
      throw new Problem(
          "%s %s, but the mapper's entry for %s asks for the opposite."
              .formatted(
                  target,
                  old.mode() == Mode.LOG ? "is a log of changes" : "holds current rows by key",
                  shape.origin().table()),
          "Restore the entry's mode and key columns, or give it another dest_table.");
    }
    // Its first source decides how a shared table is sorted.
    return old.shared()
        ? new Design(
            Design.FORMAT, wanted.mode(), true, wanted.key(), old.orderBy(), old.partitionBy())
        : wanted;
  }

  private Design design(SourceState state, boolean shared) {
    Mode mode = Mode.of(shape);
    return new Design(
        Design.FORMAT,
        mode,
        shared,
        state.columnsOf(mode == Mode.CURRENT ? shape.key() : List.of()),
        state.columnsOf(shape.route().orderBy()),
        shape.route().partitionBy());
  }
}
