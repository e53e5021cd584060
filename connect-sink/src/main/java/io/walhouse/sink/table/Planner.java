package io.walhouse.sink.table;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Column;
import io.walhouse.contract.Identity;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.types.Call;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.Types;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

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
  private final @Nullable Claims claims;
  private final @Nullable Claim claim;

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
    claims =
        catalog
            .table(target)
            .map(table -> new Claims(server, states, rows, table, shape, ordered))
            .orElse(null);
    claim = claims == null ? null : claims.claim();
  }

  Target target() {
    return target;
  }

  /** Empty if the table does not exist. */
  Optional<Claim> claim() {
    return Optional.ofNullable(claim);
  }

  /**
   * What is known of the source: by this table, or by one that had its name and has followed a
   * rename.
   */
  Optional<SourceState> memory() {
    return claim != null && claim.known()
        ? Optional.of(claim.state())
        : states.formerly(target, shape.origin(), rows);
  }

  /** Whether the shape's records are a replay from before a change that the table has followed. */
  boolean isOutdated() {
    return shape.revision() != null
        && memory().filter(state -> state.progress().isPast(shape)).isPresent();
  }

  Migration plan() {
    return claim == null
        ? create()
        : claim.states().allMatch(state -> state.unfinished().isEmpty())
            ? evolve(claim)
            : finishRebuild(claim);
  }

  private Migration create() {
    if (shape.columns().stream().anyMatch(Column::lacksType)) {
      throw new Problem(
          "The records for " + target + " have no schema, and the table does not exist.",
          ordered
              ? "Create the table. Or name the value.converter and its schemas.enable in the source's own settings, delete the table's topic, and run `walhouse backfill`."
              : "Create the table, give each column a type in the mapper, or use a converter that keeps schemas.");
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
    String label = requireNonNullElse(shape.route().sourceIn(server.database()), "");
    Design design = design(state, !label.isEmpty());
    Table table = design.table(target, columns);
    List<Step> steps =
        new ArrayList<>(Step.alter(server.databaseCreation(target.database()).stream().toList()));
    steps.addAll(Step.alter(ddl.create(table, design)));
    return finish(steps, new Claim(table, label, state, false, Map.of()));
  }

  /** The table's own plan follows in the next round. */
  private Migration finishRebuild(Claim known) {
    List<Step> steps = new ArrayList<>(List.of(new Step.AwaitInserts()));
    Map<String, SourceState> all = new TreeMap<>(known.others());
    all.put(known.source(), known.state());
    all.forEach(
        (source, state) -> {
          List<String> left = state.unfinished();
          for (int i = 0; i < left.size(); i++) {
            steps.add(new Step.Alter(left.get(i)));
            steps.add(
                new Step.Remember(
                    target, source, state.withUnfinished(left.subList(i + 1, left.size()))));
          }
        });
    return new Migration(steps, evolve(known).layout(), Optional.empty());
  }

  private Migration evolve(Claim known) {
    Table table = known.table();
    SourceState before = known.state();
    Adoption adoption = new Adoption(before, shape);
    adoption.checkServer();
    String soleSource = requireNonNull(claims).soleSourceOnceShared(known);
    Policy policy = Policy.of(known, shape, ordered, soleSource != null);
    ColumnChanges changes =
        new ColumnChanges(
            server,
            table,
            before,
            shape,
            policy,
            adoption.awaitsCopy() && !before.columns().isEmpty());
    List<ColumnChanges.Edit> edits = changes.named(slot -> isPinned(table, slot));
    boolean doubted = adoption.isRemapped() || (ordered && changes.needsCopy());
    SourceState state =
        (doubted ? before.doubted() : before)
            .following(target, shape)
            .with(changes.bindings(edits));
    Rebuild rebuild = null;
    if (soleSource != null || needsRebuild(table, state, changes, edits)) {
      // Other sources go on writing under the old names.
      edits = changes.named(slot -> policy.additive());
      state = state.with(changes.bindings(edits));
      rebuild =
          new Rebuild(ddl, table, redesign(table, state, soleSource != null), edits, soleSource);
    }

    boolean untilCopied =
        adoption.awaitsCopy()
            && known.known()
            && (changes.replacesValues() || (rebuild != null && !rebuild.keepsKey()));
    state = adoption.awaitsCopy() ? state.with(state.progress().awaitingCopy(untilCopied)) : state;
    List<Step> steps = new ArrayList<>();
    if (untilCopied) {
      steps.add(new Step.Remember(target, known.source(), before.with(state.progress())));
    }
    if (untilCopied || rebuild != null || changes.breakView(edits)) {
      // A state of format 1 does not tell the key.
      steps.add(
          new Step.Freeze(
              before.key().isEmpty() ? known.with(before.following(target, shape)) : known));
    }

    boolean changed =
        rebuild != null || adoption.mustBeStored() || !state.equals(claims.stored(known));
    Claim next = known.with(changed ? state.with(state.progress().at(shape.revision())) : state);
    if (rebuild != null) {
      steps.addAll(rebuild.steps(policy, next, catalog.definition(target)));
      next = rebuild.result(next);
    } else {
      Alteration alteration = new Alteration(ddl, table, changes, edits);
      steps.addAll(alteration.steps(known.source(), state));
      steps.addAll(hiddenVersion(known));
      if (changed) {
        steps.add(new Step.Remember(target, known.source(), next.state()));
      }
      next =
          new Claim(
              alteration.result(), known.source(), next.state(), known.known(), known.others());
    }
    changes.warnings().forEach(text -> steps.add(new Step.Warn(text)));
    Migration migration = finish(steps, next);
    if (!known.known()) {
      migration.layout().limits(ordered).forEach(text -> steps.add(new Step.Warn(text)));
    }
    return migration;
  }

  private List<Step> hiddenVersion(Claim known) {
    Table table = known.table();
    if (shape.revision() == null
        || !known.storage().lacksVersions()
        || !Storage.canHideVersion(table)) {
      return List.of();
    }
    String add = "ADD COLUMN IF NOT EXISTS " + Storage.HIDDEN_VERSION + " UInt128 MATERIALIZED 0";
    return Step.alter(ddl.alter(table, List.of(add)));
  }

  private Migration finish(List<Step> steps, Claim next) {
    return new Migration(
        steps,
        Layout.of(shape, next),
        new CurrentView(next).creation(catalog.entry(target.view()), ddl));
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
        && (!redesign(table, state, false).equals(table.design())
            || changes.dropped().stream().anyMatch(Table.Slot::inKey)
            || edits.stream()
                .anyMatch(edit -> edit.old() != null && edit.old().inKey() && edit.retypes()));
  }

  private Design redesign(Table table, SourceState state, boolean becomesShared) {
    Design old = requireNonNull(table.design());
    Design wanted = design(state, old.shared() || becomesShared);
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
    return old.shared() || (becomesShared && !requireNonNull(claim).source().isEmpty())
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
