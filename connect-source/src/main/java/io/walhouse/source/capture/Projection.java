package io.walhouse.source.capture;

import io.walhouse.contract.Identity;
import io.walhouse.contract.Op;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.catalog.Widening;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.value.Tuple;
import io.walhouse.source.wal.Relation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads tuples that were written under some {@link Relation} as rows of today's shape.
 *
 * <p>A relation has names but no attribute numbers. It is matched against the table's present and
 * earlier columns, and a field is used only if all layouts that match agree on which column it is.
 * Whatever is left is {@link #MISSING}, and gets read from Postgres.
 */
public final class Projection {
  /** Stands in a row for a value that the WAL lacks. */
  static final Object MISSING = new Object();

  private static final int NULL = -1;
  private static final int LACKING = -2;

  private final Capture capture;
  private final int width;
  private final int[] fields;
  private final int[] inputs;
  private final int[] operands;
  private final boolean evaluatesOldRow;
  private final boolean lacksPromisedOldRow;
  private final boolean readable;
  private final boolean wholeOldRow;
  private final boolean identifiesOldRow;
  private boolean incomplete;

  public Projection(Capture capture, Relation relation, List<Fingerprint.Layout> earlier) {
    this.capture = capture;
    Table table = capture.table();
    boolean ordered = relation.oid() == table.oid();
    List<List<Fingerprint.Attr>> layouts =
        layouts(earlier, capture.print().columns())
            .filter(layout -> matches(relation, layout, table, ordered))
            .toList();
    width = relation.fields().size();
    fields =
        capture.columns().stream().mapToInt(column -> field(column, relation, layouts)).toArray();
    operands =
        Lookup.operands(capture).stream()
            .mapToInt(column -> field(column, relation, layouts))
            .toArray();
    boolean hasOperands = Arrays.stream(operands).noneMatch(field -> field == LACKING);
    inputs =
        capture.isKeyless()
            ? operands
            : Arrays.stream(capture.key()).map(column -> fields[column]).toArray();
    readable =
        capture.isKeyless()
            ? hasOperands
                && IntStream.range(0, fields.length)
                    .allMatch(i -> fields[i] != LACKING || capture.columns().get(i).isGenerated())
            : Arrays.stream(inputs).allMatch(field -> field >= 0);
    // Changes published under a partitioned table carry the identity of the leaf, not its own.
    boolean viaParent =
        table.partitioned()
            && table.parts().stream().noneMatch(part -> part.oid() == relation.oid());
    wholeOldRow = viaParent ? table.fullIdentity() : relation.fullIdentity();
    evaluatesOldRow = wholeOldRow && hasOperands;
    // A destination that took the table without FULL identity has no use for old rows.
    lacksPromisedOldRow =
        capture.shape().identity() == Identity.KEY_AND_OLD_ROW
            && !wholeOldRow
            && earlier.stream().allMatch(Fingerprint.Layout::fullIdentity);
    identifiesOldRow =
        readable
            && (wholeOldRow
                || (!capture.isKeyless()
                    && (viaParent
                        || Arrays.stream(inputs)
                            .allMatch(field -> relation.fields().get(field).identity()))));
  }

  /** Those that were seen, and each earlier one with the columns that have been added since. */
  private static Stream<List<Fingerprint.Attr>> layouts(
      List<Fingerprint.Layout> earlier, List<Fingerprint.Attr> present) {
    Stream.Builder<List<Fingerprint.Attr>> layouts =
        Stream.<List<Fingerprint.Attr>>builder().add(present);
    for (Fingerprint.Layout layout : earlier) {
      List<Fingerprint.Attr> old = layout.columns();
      int last = old.get(old.size() - 1).id();
      layouts
          .add(old)
          .add(
              Stream.concat(old.stream(), present.stream().filter(column -> column.id() > last))
                  .toList());
    }
    return layouts.build();
  }

  /** Whether the relation is this layout, perhaps before its last columns were added. */
  private static boolean matches(
      Relation relation, List<Fingerprint.Attr> layout, Table table, boolean ordered) {
    List<String> names = relation.fields().stream().map(Relation.Field::name).toList();
    Set<Integer> unpublished =
        table.attributes().stream()
            .filter(a -> !a.published())
            .map(Attribute::id)
            .collect(Collectors.toSet());
    List<String> expected =
        layout.stream()
            .filter(
                column ->
                    names.contains(column.name())
                        || !(column.generated() || unpublished.contains(column.id())))
            .map(Fingerprint.Attr::name)
            .limit(names.size())
            .toList();
    return ordered ? expected.equals(names) : Set.copyOf(expected).equals(Set.copyOf(names));
  }

  private int field(Attribute column, Relation relation, List<List<Fingerprint.Attr>> layouts) {
    List<String> names = relation.fields().stream().map(Relation.Field::name).toList();
    Set<Integer> candidates =
        layouts.stream()
            .map(
                layout ->
                    layout.stream()
                        .filter(old -> old.id() == column.id())
                        .findFirst()
                        .map(old -> names.indexOf(old.name()))
                        .orElse(NULL))
            .collect(Collectors.toSet());
    if (layouts.isEmpty()) {
      int byName = names.indexOf(column.name());
      boolean key =
          capture.table().key().contains(column.name())
              && byName >= 0
              && (relation.fields().get(byName).identity() || capture.table().partitioned());
      candidates = Set.of(key ? byName : LACKING);
    }
    int field = candidates.size() == 1 ? candidates.iterator().next() : LACKING;
    if (field == NULL) {
      return column.notNull() || column.filled() || column.isGenerated() ? LACKING : NULL;
    }
    Relation.Field sent = field < 0 ? null : relation.fields().get(field);
    return sent != null
            && Widening.keepsValues(
                sent.type(), sent.modifier(), column.typeOid(), column.modifier())
        ? field
        : LACKING;
  }

  public Capture capture() {
    return capture;
  }

  /** Whether a change of this kind tells which row it is about. */
  public boolean canRead(Op op) {
    return op == Op.INSERT ? readable : identifiesOldRow;
  }

  /** Whether the destination may need old rows that these changes lack. */
  public boolean lacksPromisedOldRow() {
    return lacksPromisedOldRow;
  }

  public boolean hasWholeOldRow() {
    return wholeOldRow;
  }

  /** The whole row. {@code old} supplies the large values that an update left alone. */
  public @Nullable Object[] row(Tuple tuple, @Nullable Tuple old) {
    requireWidth(tuple);
    @Nullable Object[] row = new Object[fields.length];
    incomplete = false;
    for (int column = 0; column < row.length; column++) {
      int field = fields[column];
      if (field >= 0 && !tuple.isUnchanged(field)) {
        row[column] = capture.decode(column, tuple, field);
      } else if (field != NULL) {
        // An old key has nulls outside the key, and an unchanged value is never null.
        Object value = field >= 0 && old != null ? capture.decode(column, old, field) : null;
        row[column] = value != null ? value : MISSING;
        incomplete |= value == null;
      }
    }
    return row;
  }

  /** Whether the last {@link #row} or {@link #oldRow} lacks a value. */
  public boolean wasIncomplete() {
    return incomplete;
  }

  /** Whether the last {@link #row} lacks part of its key, as it can on old minor releases. */
  public boolean lacksKey(@Nullable Object[] row) {
    return incomplete && capture.keyOf(row).contains(MISSING);
  }

  /** The old row of a table with a key: all that the shape promises and the WAL has. */
  public @Nullable Object[] oldRow(Tuple tuple) {
    requireWidth(tuple);
    @Nullable Object[] row = new Object[fields.length];
    incomplete = false;
    if (capture.shape().identity() == Identity.KEY_AND_OLD_ROW) {
      for (int column = 0; column < row.length; column++) {
        if (fields[column] >= 0) {
          row[column] = capture.decode(column, tuple, fields[column]);
        } else if (evaluatesOldRow && capture.columns().get(column).isGenerated()) {
          row[column] = MISSING;
          incomplete = true;
        }
      }
    } else {
      for (int column : capture.key()) {
        row[column] = capture.decode(column, tuple, fields[column]);
      }
    }
    return row;
  }

  /** The texts from which a {@link Lookup} finds the missing values. */
  public List<@Nullable String> inputs(Tuple tuple, @Nullable Tuple old) {
    return texts(inputs, tuple, old);
  }

  /** The texts from which it computes the generated values of an old row. */
  public List<@Nullable String> operands(Tuple old) {
    return texts(operands, old, null);
  }

  private static List<@Nullable String> texts(int[] wanted, Tuple tuple, @Nullable Tuple old) {
    List<@Nullable String> texts = new ArrayList<>(wanted.length);
    for (int field : wanted) {
      texts.add(
          field == NULL
              ? null
              : (tuple.isUnchanged(field) && old != null ? old : tuple).text(field));
    }
    return texts;
  }

  private void requireWidth(Tuple tuple) {
    if (tuple.size() != width) {
      throw new IllegalArgumentException("a row does not have the columns of its relation");
    }
  }
}
