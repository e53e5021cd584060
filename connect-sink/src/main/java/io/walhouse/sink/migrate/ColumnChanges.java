package io.walhouse.sink.migrate;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ColumnDefaults;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.TypeMapping;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What must happen to each column of a table for it to take a shape. */
public final class ColumnChanges {

  /**
   * A column that the table has afterwards.
   *
   * @param old what it is now; null for a new one
   * @param binding null for a column that is not this source's
   * @param fill the default that gives older rows their value in a new column, or empty
   */
  record Edit(
      ClickHouseTable.@Nullable Column old,
      String name,
      ColumnType type,
      @Nullable ColumnBinding binding,
      String fill) {
    Edit(
        ClickHouseTable.@Nullable Column old,
        String name,
        ColumnType type,
        @Nullable ColumnBinding binding) {
      this(old, name, type, binding, "");
    }

    Edit named(String other) {
      return new Edit(old, other, type, binding, fill);
    }

    /** Whether the stored values get a type that reads or spells them in another way. */
    boolean converts() {
      return old != null && !TypeMapping.widens(old.type(), type);
    }

    boolean retypes() {
      return old != null && !old.type().equals(type);
    }
  }

  private final ClickHouseClient server;
  private final ClickHouseTable table;
  private final Shape shape;
  private final SchemaPolicy policy;
  private final ColumnMatcher matching;
  private final Set<String> claimed;
  private final List<Edit> edits = new ArrayList<>();
  private final List<ClickHouseTable.Column> dropped = new ArrayList<>();
  private final List<ColumnBinding> leftOut = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final boolean backfillFollows;
  private boolean needsBackfill;
  private boolean replaces;

  /**
   * {@code backfillFollows} says that the table has rows of this source, and that a backfill will
   * replace them. {@code near} names the source's columns that need one for their exact text.
   */
  ColumnChanges(
      ClickHouseClient server,
      ClickHouseTable table,
      SourceState state,
      Shape shape,
      SchemaPolicy policy,
      boolean backfillFollows,
      Set<String> near) {
    this.server = server;
    this.backfillFollows = backfillFollows;
    this.table = table;
    this.shape = shape;
    this.policy = policy;
    matching = new ColumnMatcher(table, state, shape, policy);
    claimed = matching.claimed();
    ExactTextColumns exactTexts = new ExactTextColumns(table, state, policy, claimed);
    ColumnTypeChooser retyping =
        new ColumnTypeChooser(server, table, shape, policy, backfillFollows, warnings::add);
    List<String> foreignColumns = new ArrayList<>();
    for (Column column : shape.columns()) {
      ColumnBinding known = matching.of(column);
      ClickHouseTable.Column tableColumn = tableColumnFor(column, known);
      if (tableColumn != null) {
        keep(column, tableColumn, known, retyping.of(tableColumn, column, known));
      } else if (!column.lacksType()
          && (policy.ours() || (known == null && !state.columns().isEmpty()))) {
        add(column, true);
      } else {
        leftOut.add(ColumnBinding.of(column, null));
        if (known == null) {
          foreignColumns.add(column.name());
        }
      }
    }
    if (!foreignColumns.isEmpty()) {
      warnings.add(
          "These columns of %s are left out, since the table lacks them: %s."
              .formatted(shape.origin().table(), String.join(", ", foreignColumns)));
    }
    matching.rest().forEach(this::leave);
    edits.addAll(exactTexts.following(edits, near));
    dropped.addAll(exactTexts.orphans());
    for (ClickHouseTable.Column tableColumn : table.columns()) {
      if (!claimed.contains(tableColumn.name())) {
        boolean ofOtherSource =
            policy.additive()
                && !TableDesign.RESERVED.contains(tableColumn.name())
                && tableColumn.fallback().isEmpty();
        edits.add(
            new Edit(
                tableColumn,
                tableColumn.name(),
                ofOtherSource ? unfilled(tableColumn) : tableColumn.type(),
                null));
      }
    }
    // Records of two shapes may alternate, which must not reorder the view each time.
    if (policy.additive()) {
      edits.sort(
          Comparator.comparingInt(
              edit -> edit.old == null ? Integer.MAX_VALUE : table.columns().indexOf(edit.old)));
      leftOut.sort(Comparator.comparing(ColumnBinding::name));
    }
  }

  private ClickHouseTable.@Nullable Column tableColumnFor(
      Column column, @Nullable ColumnBinding known) {
    if (known != null && known.column() != null) {
      return table.column(known.column());
    }
    ClickHouseTable.Column namesake = table.column(free(nameFor(column), claimed));
    if (namesake != null) {
      claimed.add(namesake.name());
    }
    return namesake;
  }

  private void keep(
      Column column,
      ClickHouseTable.Column tableColumn,
      @Nullable ColumnBinding known,
      Optional<ColumnType> type) {
    if (type.isEmpty()) {
      leave(
          requireNonNullElse(known, ColumnBinding.of(column, null))
              .at(tableColumn.name(), null)
              .withoutId());
      add(column, false);
      replaces = true;
      return;
    }
    boolean pending = known == null ? backfillFollows : known.pending();
    Edit edit =
        new Edit(
            tableColumn,
            policy.additive() ? tableColumn.name() : nameFor(column),
            type.get(),
            ColumnBinding.of(column, null).awaitingBackfill(pending));
    edits.add(edit);
    replaces |= edit.converts();
    needsBackfill |=
        known != null
            && wasConverted(tableColumn, known)
            && server.exists("SELECT 1 FROM " + table.name().quoted());
  }

  /**
   * Whether someone else has given the column a type in which ClickHouse spells the old values its
   * own way.
   */
  private boolean wasConverted(ClickHouseTable.Column tableColumn, ColumnBinding known) {
    if (known.stored() != null) {
      return !TypeMapping.widens(ColumnType.parse(known.stored()), tableColumn.type());
    }
    return policy.ours()
        && known.override() == null
        && tableColumn.type().is("String")
        && !TypeMapping.of(Column.of(known.name(), known.type(), false)).is("String");
  }

  /**
   * Old rows read NULL, or the value that Postgres gave them all. Otherwise only a backfill can
   * fill them.
   */
  private void add(Column column, boolean mayFill) {
    ColumnType type = TypeMapping.of(column).orNull(!policy.mirrors());
    String fill =
        mayFill && backfillFollows && policy.ours() && !policy.additive()
            ? ColumnDefaults.fallback(server, column, type).orElse("")
            : "";
    edits.add(
        new Edit(
            null,
            nameFor(column),
            type,
            ColumnBinding.of(column, null).awaitingBackfill(backfillFollows && fill.isEmpty()),
            fill));
    replaces |= table.column(nameFor(column)) != null && backfillFollows && fill.isEmpty();
  }

  /** Drops, retires or keeps a column that the shape lacks. */
  private void leave(ColumnBinding binding) {
    ClickHouseTable.Column tableColumn = table.column(binding.column());
    if (tableColumn == null) {
      leftOut.add(binding);
    } else if (policy.additive()) {
      // Only a column with an id is known to be gone. A backfill then blanks it in this source's
      // rows.
      boolean gone = binding.id() != 0;
      needsBackfill |= gone;
      edits.add(
          new Edit(
              tableColumn,
              tableColumn.name(),
              unfilled(tableColumn),
              gone ? binding.withoutId().retired() : binding));
    } else if (policy.mirrors() && binding.live() && !table.has(ClickHouseTable.Trait.WATCHED)) {
      dropped.add(tableColumn);
    } else {
      boolean inTheWay = policy.ours() || shape.indexOf(tableColumn.name()) >= 0;
      String name =
          inTheWay && !tableColumn.name().startsWith(TableDesign.RETIRED_PREFIX)
              ? TableDesign.RETIRED_PREFIX + tableColumn.name()
              : tableColumn.name();
      edits.add(new Edit(tableColumn, name, unfilled(tableColumn), binding.retired()));
    }
  }

  /**
   * The type of a column for which this shape's rows have no value. A tombstone's shape changes no
   * type.
   */
  private ColumnType unfilled(ClickHouseTable.Column tableColumn) {
    boolean tombstone = shape.origin().id() == 0 && shape.columns().size() == shape.key().size();
    return tableColumn.type().orNull(policy.ours() && !tombstone && !tableColumn.inKey());
  }

  private String nameFor(Column column) {
    return policy.ours() ? TableDesign.columnFor(column) : column.name();
  }

  static String free(String wanted, Set<String> taken) {
    return TableDesign.free(wanted, taken::contains);
  }

  /**
   * The edits with their final names. A column that cannot have the name it wants keeps its own,
   * and the view shows it under the source's.
   */
  List<Edit> named(Predicate<ClickHouseTable.Column> pinned) {
    List<Edit> named = new ArrayList<>(edits);
    Set<String> taken = new HashSet<>();
    for (int before = -1; before != taken.size(); ) {
      before = taken.size();
      for (int i = 0; i < named.size(); i++) {
        Edit edit = named.get(i);
        ClickHouseTable.Column old = edit.old;
        if (old != null
            && (edit.name.equals(old.name())
                || pinned.test(old)
                || (taken.contains(edit.name)
                    && !edit.name.startsWith(TableDesign.RETIRED_PREFIX)))) {
          named.set(i, edit.named(old.name()));
          taken.add(old.name());
        }
      }
    }
    for (int i = 0; i < named.size(); i++) {
      Edit edit = named.get(i);
      if (edit.old == null || !edit.name.equals(edit.old.name())) {
        named.set(i, edit.named(free(edit.name, taken)));
        taken.add(named.get(i).name);
      }
    }
    return named;
  }

  /** What to remember once the edits are made. */
  List<ColumnBinding> bindings(List<Edit> made) {
    return Stream.concat(
            made.stream()
                .flatMap(
                    edit ->
                        edit.binding == null
                            ? Stream.of()
                            : Stream.of(edit.binding.at(edit.name, null).storedAs(edit.type))),
            leftOut.stream())
        .toList();
  }

  /** Whether a view of the table as it was would fail once the edits are made. */
  boolean breakView(List<Edit> made) {
    return !dropped.isEmpty()
        || made.stream()
            .anyMatch(
                edit ->
                    edit.converts() || (edit.old != null && !edit.old.name().equals(edit.name)));
  }

  List<ClickHouseTable.Column> dropped() {
    return dropped;
  }

  List<String> warnings() {
    return warnings;
  }

  boolean needsBackfill() {
    return needsBackfill || matching.needsBackfill();
  }

  /** Whether a column that the view shows loses its values until a backfill has ended. */
  boolean replacesValues() {
    return replaces;
  }
}
