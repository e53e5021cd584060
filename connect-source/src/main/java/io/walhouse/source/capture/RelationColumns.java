package io.walhouse.source.capture;

import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TypeWidening;
import io.walhouse.source.state.TableFingerprint;
import io.walhouse.source.wal.RelationMessage;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which field of a {@link RelationMessage} holds which of the table's current columns.
 *
 * <p>A relation has names but no attribute numbers. It is matched against the table's present and
 * earlier columns, and a field is used only if all layouts that match agree on which column it is.
 */
final class RelationColumns {
  /** The relation has no such column: it came later, or is generated. */
  static final int ABSENT = -1;

  /** The tuples do not hold a usable value for the column, so it must be read from the table. */
  static final int LACKING = -2;

  private final PublishedTable table;
  private final RelationMessage relation;
  private final List<String> names;
  private final List<TableFingerprint.Layout> earlier;

  /** Whether the relation is a child by INHERITS, which may have columns of its own. */
  private final boolean child;

  /** The field names, without a child's own columns. */
  private final List<String> shared;

  private final boolean doubtful;

  private final Map<Integer, Integer> byId = new HashMap<>();

  RelationColumns(
      CapturedTable captured, RelationMessage relation, List<TableFingerprint.Layout> earlier) {
    table = captured.table();
    this.relation = relation;
    names = relation.fields().stream().map(RelationMessage.Field::name).toList();
    List<TableFingerprint.Column> present = captured.fingerprint().columns();
    this.earlier = earlier;
    child = table.inherited() && relation.oid() != table.oid();
    Set<String> known =
        layouts(earlier, present)
            .flatMap(List::stream)
            .map(TableFingerprint.Column::name)
            .collect(Collectors.toSet());
    shared = child ? names.stream().filter(known::contains).toList() : names;
    List<List<TableFingerprint.Column>> matching =
        layouts(earlier, present).filter(this::matches).toList();
    boolean dropped = earlier.stream().anyMatch(layout -> lostColumn(layout.columns(), present));
    boolean added =
        earlier.stream().anyMatch(layout -> !ids(layout.columns()).containsAll(ids(present)))
            || earlier.stream()
                .anyMatch(
                    layout -> !ids(earlier.get(0).columns()).containsAll(ids(layout.columns())));
    // A relation that only begins like a layout may as well be from between two drops.
    List<List<TableFingerprint.Column>> layouts =
        dropped && !added
            ? matching.stream().filter(layout -> expected(layout).size() == shared.size()).toList()
            : matching;
    long altered = present.stream().filter(this::wasAltered).count();
    table.attributes().forEach(column -> byId.put(column.id(), find(column, layouts)));
    doubtful =
        relation.oid() == table.oid()
            ? dropped && added && !new FieldOrder(table, earlier).proves(byId, relation.fields())
            : (dropped && added) || altered >= (dropped ? 1 : 2);
  }

  /**
   * Whether the match rests on names alone. A column can take another's name and give it up again
   * between two readings of the catalog. The order of the fields rules that out, unless columns of
   * like types were both dropped and added, or the relation is a partition or child with an order
   * of its own.
   */
  boolean isDoubtful() {
    return doubtful;
  }

  /** A gap among the later attribute numbers is a column that came and went unseen. */
  private static boolean lostColumn(
      List<TableFingerprint.Column> old, List<TableFingerprint.Column> present) {
    List<Integer> now = ids(present);
    return !now.containsAll(ids(old))
        || IntStream.range(Collections.max(ids(old)) + 1, Collections.max(now))
            .anyMatch(id -> !now.contains(id));
  }

  private boolean wasAltered(TableFingerprint.Column column) {
    return earlier.stream()
        .flatMap(layout -> layout.columns().stream())
        .anyMatch(old -> old.id() == column.id() && !old.equals(column));
  }

  private static List<Integer> ids(List<TableFingerprint.Column> layout) {
    return layout.stream().map(TableFingerprint.Column::id).toList();
  }

  /** The column's field, whichever type it had then. */
  int named(Attribute column) {
    return byId.getOrDefault(column.id(), LACKING);
  }

  /** The field whose text is valid for the column. ABSENT here means that its value is null. */
  int of(Attribute column) {
    int field = named(column);
    if (field == ABSENT && !column.isSystem()) {
      return column.notNull() || column.filled() || column.isGenerated() ? LACKING : ABSENT;
    }
    if (field < 0) {
      return field;
    }
    RelationMessage.Field sent = relation.fields().get(field);
    return TypeWidening.keepsValues(
            sent.type(), sent.modifier(), column.typeOid(), column.modifier())
        ? field
        : LACKING;
  }

  /**
   * The layouts that were seen, and each earlier one with the columns that have been added since.
   */
  private static Stream<List<TableFingerprint.Column>> layouts(
      List<TableFingerprint.Layout> earlier, List<TableFingerprint.Column> present) {
    Stream.Builder<List<TableFingerprint.Column>> layouts =
        Stream.<List<TableFingerprint.Column>>builder().add(present);
    for (TableFingerprint.Layout layout : earlier) {
      List<TableFingerprint.Column> old = layout.columns();
      int last = old.stream().mapToInt(TableFingerprint.Column::id).max().orElse(0);
      layouts
          .add(old)
          .add(
              Stream.concat(old.stream(), present.stream().filter(column -> column.id() > last))
                  .toList());
    }
    return layouts.build();
  }

  /** Whether the relation is this layout, perhaps before its last columns were added. */
  private boolean matches(List<TableFingerprint.Column> layout) {
    List<String> expected = expected(layout).stream().limit(shared.size()).toList();
    return relation.oid() == table.oid()
        ? expected.equals(names)
        : Set.copyOf(expected).equals(Set.copyOf(shared));
  }

  /** The names of the fields that the WAL has for this layout. */
  private List<String> expected(List<TableFingerprint.Column> layout) {
    Set<Integer> unpublished =
        table.attributes().stream()
            .filter(a -> !a.published())
            .map(Attribute::id)
            .collect(Collectors.toSet());
    return layout.stream()
        .filter(column -> column.id() > 0)
        .filter(
            column ->
                names.contains(column.name())
                    || !(column.generated() || unpublished.contains(column.id())))
        .map(TableFingerprint.Column::name)
        .toList();
  }

  private int find(Attribute column, List<List<TableFingerprint.Column>> layouts) {
    if (column.isSystem()) {
      return ABSENT;
    }
    if (layouts.isEmpty()) {
      int byName = names.indexOf(column.name());
      boolean key =
          table.key().contains(column.name())
              && byName >= 0
              && (relation.fields().get(byName).identity() || table.partitioned());
      return key ? byName : LACKING;
    }
    Set<Integer> candidates =
        layouts.stream().map(layout -> fieldIn(layout, column)).collect(Collectors.toSet());
    int field = candidates.size() == 1 ? candidates.iterator().next() : LACKING;
    // Among a child's own columns, one of the parent's can hide under a name that was never seen.
    return field == ABSENT && child && !column.isGenerated() && !isNew(column) ? LACKING : field;
  }

  private int fieldIn(List<TableFingerprint.Column> layout, Attribute column) {
    Set<String> taken = new HashSet<>();
    for (TableFingerprint.Column old : layout) {
      // In an earlier layout with later columns added, a name can occur twice. The field is
      // then the first one's.
      boolean first = taken.add(old.name());
      if (old.id() == column.id()) {
        int field = names.indexOf(old.name());
        return field < 0 ? ABSENT : first ? field : LACKING;
      }
    }
    return ABSENT;
  }

  private boolean isNew(Attribute column) {
    return earlier.stream()
        .anyMatch(layout -> layout.columns().stream().noneMatch(old -> old.id() == column.id()));
  }

  /** The value of {@code tableoid}. */
  long relation() {
    return relation.oid();
  }
}
