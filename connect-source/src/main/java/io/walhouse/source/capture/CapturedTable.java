package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.contract.TableName;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.text.ValueDecoder;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TableAccess;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.state.TableFingerprint;
import io.walhouse.source.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table in one shape: which columns are replicated, and how their values are read. */
public final class CapturedTable {
  private final PublishedTable table;
  private final TableFingerprint fingerprint;
  private final List<Attribute> columns = new ArrayList<>();
  private final ValueDecoder[] decoders;
  private final int[] key;
  private final String topic;
  private final Map<Integer, List<Attribute>> operandsById = new HashMap<>();
  private final List<Attribute> operands;
  private final Predicate<Attribute> inHistory;
  private final Optional<ActionableException> historyProblem;
  private Shape shape;
  private Consumer<ActionableException> inexactHistory = problem -> {};
  private @Nullable Envelope envelope;
  private Watcher watcher = Watcher.NONE;
  private boolean dropped;

  /** A running backfill of the table, which must be told of the stream's changes. */
  public interface Watcher {
    Watcher NONE = new Watcher() {};

    /** Whether the backfill's snapshot already includes this transaction. */
    default boolean includes(int xid) {
      return false;
    }

    default void changed(@Nullable Object[] row) {}

    default void truncated() {}
  }

  /**
   * Throws an {@link ActionableException} if the settings or the mapper do not suit the table.
   *
   * @param namesSoFar see {@link TableFingerprint#namesSoFar}
   */
  public CapturedTable(
      PublishedTable table,
      @Nullable TableName alias,
      Map<String, Integer> namesSoFar,
      CaptureRules rules) {
    this.table = table;
    Map<String, Integer> formerNames = new LinkedHashMap<>(namesSoFar);
    table.attributes().forEach(attribute -> formerNames.remove(attribute.name()));
    List<TableName> names = alias == null ? List.of(table.name()) : List.of(table.name(), alias);
    List<TableFingerprint.Column> columnFingerprints = new ArrayList<>();
    List<ValueDecoder> visible = new ArrayList<>();
    List<Attribute> masked = new ArrayList<>();
    for (Attribute attribute : table.attributes()) {
      ColumnRule rule = ColumnRule.of(table, attribute, names, rules);
      columnFingerprints.add(TableFingerprint.Column.of(attribute, rule.digest()));
      if (rule.decoder() != null) {
        columns.add(attribute);
        visible.add(rule.decoder());
      }
      if (!rule.digest().isEmpty()) {
        masked.add(attribute);
      }
    }
    decoders = visible.toArray(ValueDecoder[]::new);
    columns.forEach(column -> operandsById.put(column.id(), column.operands(table.attributes())));
    operands = columns.stream().flatMap(column -> operands(column).stream()).distinct().toList();
    shape =
        new Shape(
            rules.origin(table.name(), table.oid(), alias),
            columns.stream().map(column -> column(column, null)).toList(),
            table.key(),
            identity(),
            Route.DEFAULT,
            null,
            formerNames.isEmpty() ? null : formerNames,
            (table.partitioned() || table.inherited()) ? true : null);
    historyProblem = rules.historyProblem(shape);
    key = shape.keyIndexes();
    topic = rules.topic(table.name());
    TableName known = alias == null || rules.names(table.name()) ? table.name() : alias;
    inHistory = column -> namesOf(column).anyMatch(name -> rules.keepsHistory(known, name));
    fingerprint =
        new TableFingerprint(
            table.name(),
            known,
            rules.mapping(known),
            rules.columnRules(),
            rules.destinations(
                rules.wants(table.name()) && !rules.names(known) ? table.name() : known),
            Arrays.stream(key).mapToObj(column -> columns.get(column).id()).toList(),
            table.fullIdentity(),
            table.lastAttribute(),
            columnFingerprints,
            table.parts(),
            keyColumns().stream()
                .filter(column -> !column.isSystem())
                .anyMatch(
                    column ->
                        masked.contains(column)
                            || !namesOf(column).allMatch(name -> rules.shows(shape, known, name))),
            table.relatives(),
            List.of(),
            formerNames);
  }

  /** The column's name, and those by which a mapper may still know it. */
  Stream<String> namesOf(Attribute column) {
    Map<String, Integer> former = requireNonNullElse(shape.formerNames(), Map.of());
    return Stream.concat(
        Stream.of(column.name()),
        former.entrySet().stream()
            .filter(name -> name.getValue() == column.id())
            .map(Map.Entry::getKey));
  }

  /** A table that no longer exists, for the changes that the WAL still holds. */
  static CapturedTable ofDropped(long oid, TableFingerprint fingerprint, CaptureRules rules) {
    CapturedTable captured =
        new CapturedTable(
            fingerprint.toTable(oid), fingerprint.alias(), fingerprint.namesSoFar(), rules);
    captured.dropped = true;
    return captured;
  }

  /**
   * Why the mapper's history of this table cannot be exact. Its changes can be streamed all the
   * same.
   */
  public Optional<ActionableException> historyProblem() {
    return historyProblem;
  }

  /** What keeps the user from reading the replicated columns of some tables, in all rows. */
  public static List<ActionableException> accessProblems(
      PostgresSession session, List<CapturedTable> tables) {
    Map<Long, Predicate<String>> read = new HashMap<>();
    tables.forEach(
        captured -> read.put(captured.table.oid(), name -> captured.shape.indexOf(name) >= 0));
    return TableAccess.problems(session, read);
  }

  /**
   * Whether a history table needs this generated column, and the WAL may lack a large operand of
   * it.
   */
  boolean mayBeInexactInHistory(Attribute column) {
    return column.isGenerated() && shape.identity() == RowIdentity.KEY && inHistory.test(column);
  }

  /**
   * Tells the listener that the WAL lacked a large operand of this column, if a history needs it.
   */
  void reportInexactHistory(Attribute column) {
    if (mayBeInexactInHistory(column)) {
      inexactHistory.accept(
          ActionableException.fixedInPostgres(
              "An update of %s left out a large value from which column %s is generated, so its history may not be exact."
                  .formatted(table.name(), column.name()),
              "Leave the column out of that entry of the mapper, or run:",
              shape.fullIdentitySql()));
    }
  }

  boolean isInHistory(Attribute column) {
    return inHistory.test(column);
  }

  void onInexactHistory(Consumer<ActionableException> listener) {
    inexactHistory = listener;
  }

  /**
   * Makes this the shape in which rows are sent. {@code old} is the table as it was known before.
   */
  void adopt(ShapeRevision revision, @Nullable TableFingerprint old) {
    List<Column> filled = new ArrayList<>();
    for (Attribute column : columns) {
      boolean added = old != null && old.column(column.id()).isEmpty();
      filled.add(column(column, added && showsFill(column) ? column.fill() : null));
    }
    shape = shape.with(filled).with(revision);
    envelope = new Envelope(topic, shape);
  }

  /**
   * Whether to send the value that older rows have in a new column. A masked one must stay hidden,
   * and the sink cannot parse Postgres' text for arrays, bytes or money.
   */
  private boolean showsFill(Attribute column) {
    DataType type = column.type().type();
    return fingerprint.column(column.id()).orElseThrow().rule().isEmpty()
        && !type.array()
        && type.kind() != ValueKind.BYTES
        && !column.type().money();
  }

  private static Column column(Attribute column, @Nullable String fill) {
    return new Column(
        column.name(), column.type().type(), !column.notNull(), column.id(), null, null, fill);
  }

  private RowIdentity identity() {
    if (table.key().isEmpty()) {
      return RowIdentity.WHOLE_ROW;
    }
    return table.fullIdentity() ? RowIdentity.KEY_AND_OLD_ROW : RowIdentity.KEY;
  }

  /** Whether this differs from the earlier table only by new partitions. */
  boolean onlyAddsPartsTo(CapturedTable earlier) {
    return table.partitioned()
        && table.parts().size() > earlier.table.parts().size()
        && Set.copyOf(table.parts()).containsAll(earlier.table.parts())
        && table.name().equals(earlier.table.name())
        && table.key().equals(earlier.table.key())
        && table.fullIdentity() == earlier.table.fullIdentity()
        && fingerprint.columns().equals(earlier.fingerprint.columns());
  }

  boolean isDropped() {
    return dropped;
  }

  public PublishedTable table() {
    return table;
  }

  public TableFingerprint fingerprint() {
    return fingerprint;
  }

  public Shape shape() {
    return shape;
  }

  public boolean isKeyless() {
    return key.length == 0;
  }

  /** The replicated columns, in the order of a row's values. */
  public List<Attribute> columns() {
    return columns;
  }

  /** The columns that the replicated generated ones are made of. */
  List<Attribute> operands() {
    return operands;
  }

  List<Attribute> operands(Attribute generated) {
    return operandsById.getOrDefault(generated.id(), List.of());
  }

  public List<Attribute> keyColumns() {
    return Arrays.stream(key).mapToObj(columns::get).toList();
  }

  public List<@Nullable Object> keyOf(@Nullable Object[] row) {
    @Nullable Object[] values = new Object[key.length];
    for (int i = 0; i < key.length; i++) {
      values[i] = row[key[i]];
    }
    return Arrays.asList(values);
  }

  public @Nullable Object decode(int column, Tuple tuple, int field) {
    try {
      return tuple.decode(field, decoders[column]);
    } catch (RuntimeException e) {
      // The cause may quote a value that the mapper leaves out.
      throw new UnreadableValueException(table.name(), columns.get(column).name(), e);
    }
  }

  public Watcher watcher() {
    return watcher;
  }

  public void watch(Watcher newWatcher) {
    watcher = newWatcher;
  }

  int[] key() {
    return key;
  }

  String topic() {
    return topic;
  }

  Envelope envelope() {
    return requireNonNull(envelope, "Not adopted");
  }
}
