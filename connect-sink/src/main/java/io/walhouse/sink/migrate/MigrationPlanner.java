package io.walhouse.sink.migrate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.CatalogRows;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.MetadataColumns;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.state.TableSourceResolver;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.TypeExpression;
import io.walhouse.sink.types.TypeMapping;
import io.walhouse.sink.view.CurrentView;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Works out the {@link Migration} for a shape. It only reads, and refuses before anything is
 * changed.
 */
public final class MigrationPlanner {
  private final ClickHouseClient server;
  private final CatalogRows rows;
  private final ClickHouseCatalog catalog;
  private final SourcesTable sourcesTable;
  private final DdlStatements ddl;
  private final ClickHouseTableName target;
  private final Shape shape;
  private final boolean ordered;
  private final @Nullable TableSourceResolver resolver;
  private final @Nullable TableSource tableSource;

  public MigrationPlanner(
      ClickHouseClient server,
      CatalogRows rows,
      SourcesTable sourcesTable,
      ClickHouseTableName target,
      Shape shape,
      boolean ordered) {
    this.rows = rows;
    this.server = server;
    this.sourcesTable = sourcesTable;
    this.target = target;
    this.shape = shape;
    this.ordered = ordered;
    catalog = new ClickHouseCatalog(server, rows);
    ddl = new DdlStatements(server);
    resolver =
        catalog
            .table(target)
            .map(
                table -> new TableSourceResolver(server, sourcesTable, rows, table, shape, ordered))
            .orElse(null);
    tableSource = resolver == null ? null : resolver.tableSource();
  }

  public ClickHouseTableName target() {
    return target;
  }

  /** Empty if the table does not exist. */
  public Optional<TableSource> tableSource() {
    return Optional.ofNullable(tableSource);
  }

  /**
   * The source's stored state: this table's, or that of a table which had this name before a
   * rename.
   */
  public Optional<SourceState> knownState() {
    return tableSource != null && tableSource.known()
        ? Optional.of(tableSource.state())
        : sourcesTable.formerly(target, shape.origin(), rows);
  }

  /** Whether the shape's records are a replay from before a change that the table has followed. */
  public boolean isOutdated() {
    return shape.revision() != null
        && knownState().filter(state -> state.progress().isPast(shape)).isPresent();
  }

  public Migration plan() {
    return plan(Set.of());
  }

  /**
   * {@code near} names the shape's columns that need one for their exact text. A new table gains
   * these with its next plan.
   */
  public Migration plan(Set<String> near) {
    return tableSource == null
        ? create()
        : tableSource.states().allMatch(state -> state.unfinished().isEmpty())
            ? evolve(tableSource, near)
            : finishRebuild(tableSource);
  }

  private Migration create() {
    if (shape.columns().stream().anyMatch(Column::lacksType)) {
      throw new ActionableException(
          "The records for " + target + " have no schema, and the table does not exist.",
          ordered
              ? "Create the table. Or name the value.converter and its schemas.enable in the source's own settings, delete the table's topic, and run `walhouse backfill`."
              : "Create the table, give each column a type in the mapper, or use a converter that keeps schemas.");
    }
    if (ordered && shape.identity() == RowIdentity.NONE && !shape.route().append()) {
      throw new ActionableException(
          "The mapper leaves %s without a key, so %s cannot be created."
              .formatted(shape.origin().table(), target),
          "List the key's columns in the entry, or give it \"mode\": \"append\".");
    }
    boolean keyedLog = TableMode.of(shape) == TableMode.LOG && !shape.key().isEmpty();
    Map<String, ColumnType> columns = new LinkedHashMap<>();
    List<ColumnBinding> bindings = new ArrayList<>();
    for (Column column : shape.columns()) {
      String name = ColumnChanges.free(TableDesign.columnFor(column), columns.keySet());
      // A delete may bring nothing but its key.
      columns.put(
          name, TypeMapping.of(column).orNull(keyedLog && !shape.key().contains(column.name())));
      bindings.add(ColumnBinding.of(column, name));
    }
    SourceState state = SourceState.fresh(target, shape, 0).with(bindings);
    String label = requireNonNullElse(shape.route().sourceIn(server.database()), "");
    TableDesign design = design(state, !label.isEmpty());
    ClickHouseTable table = design.table(target, columns);
    List<MigrationStep> steps =
        new ArrayList<>(
            MigrationStep.alter(
                DdlChange.Kind.CREATE_DATABASE,
                "Create the database " + target.database() + ".",
                server.databaseCreation(target.database()).stream().toList()));
    steps.addAll(
        MigrationStep.alter(
            DdlChange.Kind.CREATE_TABLE,
            "Create the table for " + shape.origin().table() + ".",
            ddl.create(table, design)));
    return finish(steps, new TableSource(table, label, state, false, Map.of()));
  }

  /** The table's own plan follows in the next round. */
  private Migration finishRebuild(TableSource known) {
    List<MigrationStep> steps = new ArrayList<>(List.of(new MigrationStep.AwaitInserts()));
    Map<String, SourceState> all = new TreeMap<>(known.others());
    all.put(known.source(), known.state());
    all.forEach(
        (source, state) -> {
          List<String> left = state.unfinished();
          for (int i = 0; i < left.size(); i++) {
            steps.add(
                new MigrationStep.Alter(
                    DdlChange.Kind.REBUILD_STEP.of("Finish the rebuild.", left.get(i))));
            steps.add(
                new MigrationStep.Remember(
                    target, source, state.withUnfinished(left.subList(i + 1, left.size()))));
          }
        });
    return new Migration(steps, evolve(known, Set.of()).layout(), Optional.empty());
  }

  private Migration evolve(TableSource known, Set<String> near) {
    ClickHouseTable table = known.table();
    SourceState before = known.state();
    StateTransition transition = new StateTransition(before, shape);
    transition.checkServer();
    String soleSource = requireNonNull(resolver).soleSourceOnceShared(known);
    SchemaPolicy policy = SchemaPolicy.of(known, shape, ordered, soleSource != null);
    ColumnChanges changes =
        new ColumnChanges(
            server,
            table,
            before,
            shape,
            policy,
            transition.awaitsBackfill() && !before.columns().isEmpty(),
            near);
    List<ColumnChanges.Edit> edits = changes.named(tableColumn -> isPinned(table, tableColumn));
    boolean doubted = transition.isRemapped() || (ordered && changes.needsBackfill());
    SourceState state =
        (doubted ? before.doubted() : before)
            .following(target, shape)
            .with(changes.bindings(edits));
    TableRebuild rebuild = null;
    if (soleSource != null || needsRebuild(table, state, changes, edits)) {
      // Other sources go on writing under the old names.
      edits = changes.named(tableColumn -> policy.additive());
      state = state.with(changes.bindings(edits));
      rebuild =
          new TableRebuild(
              ddl, table, redesign(table, state, soleSource != null), edits, soleSource);
    }

    boolean untilBackfilled =
        transition.awaitsBackfill()
            && known.known()
            && (changes.replacesValues() || (rebuild != null && !rebuild.keepsKey()));
    state =
        transition.awaitsBackfill()
            ? state.with(state.progress().awaitingBackfill(untilBackfilled))
            : state;
    List<MigrationStep> steps = new ArrayList<>();
    if (untilBackfilled) {
      steps.add(new MigrationStep.Remember(target, known.source(), before.with(state.progress())));
    }
    if (untilBackfilled || rebuild != null || changes.breakView(edits)) {
      // A state of format 1 does not tell the key.
      steps.add(
          new MigrationStep.Freeze(
              before.key().isEmpty() ? known.with(before.following(target, shape)) : known));
    }

    boolean changed =
        rebuild != null || transition.mustBeStored() || !state.equals(resolver.stored(known));
    TableSource next =
        known.with(changed ? state.with(state.progress().at(shape.revision())) : state);
    if (rebuild != null) {
      steps.addAll(rebuild.steps(policy, next, catalog.definition(target)));
      next = rebuild.result(next);
    } else {
      AlterPlan alterPlan = new AlterPlan(ddl, table, changes, edits);
      steps.addAll(alterPlan.steps(known.source(), state));
      steps.addAll(hiddenVersion(known));
      if (changed) {
        steps.add(new MigrationStep.Remember(target, known.source(), next.state()));
      }
      next =
          new TableSource(
              alterPlan.result(), known.source(), next.state(), known.known(), known.others());
    }
    changes.warnings().forEach(text -> steps.add(new MigrationStep.Warn(text)));
    Migration migration = finish(steps, next);
    if (!known.known()) {
      migration.layout().limits(ordered).forEach(text -> steps.add(new MigrationStep.Warn(text)));
    }
    return migration;
  }

  private List<MigrationStep> hiddenVersion(TableSource known) {
    ClickHouseTable table = known.table();
    if (shape.revision() == null
        || !known.metadata().lacksVersions()
        || !MetadataColumns.canHideVersion(table)) {
      return List.of();
    }
    String add =
        "ADD COLUMN IF NOT EXISTS " + MetadataColumns.HIDDEN_VERSION + " UInt128 MATERIALIZED 0";
    return MigrationStep.alter(
        DdlChange.Kind.ALTER_TABLE,
        "Add a hidden column for the rows' versions.",
        ddl.alter(table, List.of(add)));
  }

  private Migration finish(List<MigrationStep> steps, TableSource next) {
    return new Migration(
        steps,
        TableLayout.of(shape, next),
        new CurrentView(next).creation(catalog.entry(target.view()), ddl));
  }

  /** ClickHouse renames no column that a key, the engine or a materialized view names. */
  private static boolean isPinned(ClickHouseTable table, ClickHouseTable.Column tableColumn) {
    return tableColumn.inKey()
        || table.has(ClickHouseTable.Trait.WATCHED)
        || table.engine().arguments().contains(tableColumn.name())
        || (table.shards() != null
            && TypeExpression.identifiers(table.shards().key()).contains(tableColumn.name()));
  }

  private boolean needsRebuild(
      ClickHouseTable table,
      SourceState state,
      ColumnChanges changes,
      List<ColumnChanges.Edit> edits) {
    return table.isOurs()
        && (!redesign(table, state, false).equals(table.design())
            || changes.dropped().stream().anyMatch(ClickHouseTable.Column::inKey)
            || edits.stream()
                .anyMatch(edit -> edit.old() != null && edit.old().inKey() && edit.retypes()));
  }

  private TableDesign redesign(ClickHouseTable table, SourceState state, boolean becomesShared) {
    TableDesign old = requireNonNull(table.design());
    TableDesign wanted = design(state, old.shared() || becomesShared);
    if ((old.mode() == TableMode.LOG) != (wanted.mode() == TableMode.LOG)) {
      if (!ordered && !shape.route().append()) {
        return old;
      }
      throw new ActionableException(
          "%s %s, but the mapper's entry for %s asks for the opposite."
              .formatted(
                  target,
                  old.mode() == TableMode.LOG ? "is a log of changes" : "holds current rows by key",
                  shape.origin().table()),
          "Restore the entry's mode and key columns, or give it another dest_table.");
    }
    // Its first source decides how a shared table is sorted.
    return old.shared() || (becomesShared && !requireNonNull(tableSource).source().isEmpty())
        ? new TableDesign(
            TableDesign.FORMAT, wanted.mode(), true, wanted.key(), old.orderBy(), old.partitionBy())
        : wanted;
  }

  private TableDesign design(SourceState state, boolean shared) {
    TableMode mode = TableMode.of(shape);
    return new TableDesign(
        TableDesign.FORMAT,
        mode,
        shared,
        state.columnsOf(mode == TableMode.CURRENT ? shape.key() : List.of()),
        state.columnsOf(shape.route().orderBy()),
        shape.route().partitionBy());
  }
}
