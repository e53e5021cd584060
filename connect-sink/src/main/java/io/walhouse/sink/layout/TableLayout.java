package io.walhouse.sink.layout;

import static io.walhouse.sink.client.ClickHouseSql.quoteAll;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.history.StagingTable;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.MetadataColumns;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.state.VersionKind;
import io.walhouse.sink.types.ColumnType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Where one shape's columns and metadata go in one table.
 *
 * @param fields the source's columns that the table has, and then those for exact texts
 */
public record TableLayout(
    Shape shape,
    TableSource tableSource,
    MetadataColumns metadata,
    List<Field> fields,
    Removal removal) {

  /**
   * A source's column and the table's column for it.
   *
   * @param index in the shape
   * @param places its value is part of the sorting key, the partition or the shard
   * @param exactText it holds Postgres' text of the source's value if that is near, and else NULL
   */
  public record Field(
      int index, String column, ColumnType type, boolean places, boolean exactText) {}

  /** What becomes of a row that is deleted, or that an update takes to another place. */
  public enum Removal {
    /** A row that is marked as deleted replaces it. */
    TOMBSTONE,
    /** A DELETE statement removes it. */
    ERASE,
    /** Nothing: the table is a log that cannot mark a delete. */
    IGNORE
  }

  /** Throws an {@link ActionableException} if the table could not stay a true copy. */
  public static TableLayout of(Shape shape, TableSource tableSource) {
    ClickHouseTable table = tableSource.table();
    SourceState state = tableSource.state();
    MetadataColumns metadata = tableSource.metadata();
    Map<String, ColumnBinding> bindings = new LinkedHashMap<>();
    state.filling(table).stream()
        .filter(binding -> shape.indexOf(binding.name()) >= 0)
        .sorted(Comparator.comparing(ColumnBinding::exactText))
        .forEach(binding -> bindings.put(binding.column(), binding));
    if (bindings.isEmpty()) {
      throw new ActionableException(
          "No column of %s matches a column of %s.".formatted(shape.origin().table(), table.name()),
          "Give the table's columns the source's names, or remap them in the mapper.");
    }
    SortingKeyCheck sortingKeyCheck = new SortingKeyCheck(shape, table, metadata, state);
    Set<String> placing = sortingKeyCheck.columns();
    List<Field> fields = new ArrayList<>();
    bindings.forEach(
        (column, binding) ->
            fields.add(
                new Field(
                    shape.indexOf(binding.name()),
                    column,
                    requireNonNull(table.column(column)).type(),
                    placing.contains(column),
                    binding.exactText())));
    return new TableLayout(
        shape, tableSource, metadata, List.copyOf(fields), sortingKeyCheck.removal());
  }

  public ClickHouseTable table() {
    return tableSource.table();
  }

  /** The value of {@code _source}; empty where there is one source. */
  public String source() {
    return tableSource.source();
  }

  /** Whether the table is shared, and does not show which source a row came from. */
  public boolean mixesSources() {
    return tableSource.mixesSources();
  }

  /** Whether the table holds rows that the source could not send again. */
  public boolean keepsHistory() {
    return metadata.mode() == TableMode.LOG || shape.route().keepDeleted();
  }

  /** The rows below this version have been removed, and a replay must not bring them back. */
  public RowVersion floor() {
    return keepsHistory() ? RowVersion.ZERO : tableSource.state().progress().floor();
  }

  /** Whether the stored rows may be wrong until a backfill has ended. */
  public boolean awaitsBackfill() {
    return tableSource.state().progress().copying();
  }

  /**
   * Whether backfilled rows wait in a {@link StagingTable}, so that only those that differ are
   * added.
   */
  public boolean stagesBackfills() {
    return shape.revision() != null && tableSource.needsStaging();
  }

  /** The fields of the source's key. Empty unless the table has all of them. */
  public List<Field> key() {
    List<Field> key =
        fields.stream().filter(field -> !field.exactText() && isInKey(field)).toList();
    return key.size() == shape.key().size() ? key : List.of();
  }

  public boolean isInKey(Field field) {
    return shape.key().contains(shape.columns().get(field.index()).name());
  }

  /** Two keys must never become one, and a user's table gains no column for an exact text. */
  public boolean allowsNearValues(Field field) {
    return table().isOurs() && !isInKey(field);
  }

  /** Whether the field may hold near values, and has the column for their exact text. */
  public boolean takesNearValues(Field field) {
    return allowsNearValues(field)
        && fields.stream().anyMatch(other -> other.exactText() && other.index() == field.index());
  }

  /** The field with the values of the source's column that this field belongs to. */
  public Field valueField(Field field) {
    return fields.stream()
        .filter(other -> other.index() == field.index())
        .findFirst()
        .orElseThrow();
  }

  /** The name that {@link #liveRows} gives a field. */
  public String nameOf(Field field) {
    String name = shape.columns().get(field.index()).name();
    return field.exactText() ? TableDesign.exactTextOf(name, any -> shape.indexOf(any) >= 0) : name;
  }

  /** Whether the table can tell the previous version of a key. */
  public boolean findsPrevious() {
    return !key().isEmpty()
        && !mixesSources()
        && (metadata.mode() == TableMode.CURRENT || metadata.sequence() != null);
  }

  /** What a user's table cannot do, as warnings. */
  public List<String> limits(boolean ordered) {
    List<String> limits = new ArrayList<>();
    if (removal == Removal.IGNORE && shape.identity() != RowIdentity.NONE) {
      limits.add("The table is a log with no column op or _deleted, so deletes are not recorded.");
    }
    if (ordered
        && metadata.mode() == TableMode.LOG
        && metadata.lacksVersions()
        && !MetadataColumns.canHideVersion(table())) {
      limits.add(
          "The table is a log with no versions, so a replay or a second backfill repeats rows. Add a column _version UInt128 to it.");
    }
    return limits;
  }

  /** The fields that find a row in the table. */
  public List<Field> place() {
    return fields.stream().filter(Field::places).toList();
  }

  /** Whether equal versions can meet, so that rows must be inserted in the source's order. */
  public boolean dependsOnOrder() {
    return metadata.mode() == TableMode.CURRENT
        && (metadata.versionKind() != VersionKind.FULL || removal == Removal.ERASE);
  }

  /** A query for this source's live rows, under the source's names for the columns. */
  public String liveRows() {
    Map<String, String> names = new LinkedHashMap<>();
    fields.forEach(field -> names.put(field.column, nameOf(field)));
    return new LiveRowsQuery(
            table(), table().name(), metadata, key().stream().map(Field::column).toList())
        .select(names, tableSource.scope());
  }

  /** Narrows a condition on the stored rows to those of this source. */
  public String ofSource(String condition) {
    return condition + tableSource.scope();
  }

  /** The statement that removes this source's stored rows that meet a condition. */
  public String deletion(String condition, DdlStatements ddl) {
    return ddl.delete(table(), ofSource(condition));
  }

  /**
   * The statements that remove rows, given as Native blocks of {@link #place}. Each is as long as
   * the server allows.
   */
  public List<String> erasure(Collection<ByteSlice> places, DdlStatements ddl) {
    long room = ddl.maxDeleteBytes() - erasure("", ddl).getBytes(UTF_8).length - 1;
    List<String> statements = new ArrayList<>();
    StringBuilder blocks = new StringBuilder();
    for (ByteSlice place : places) {
      if (!blocks.isEmpty() && blocks.length() + 2L * place.length() > room) {
        statements.add(erasure(blocks, ddl));
        blocks.setLength(0);
      }
      HexFormat.of()
          .formatHex(blocks, place.array(), place.offset(), place.offset() + place.length());
    }
    statements.add(erasure(blocks, ddl));
    return statements;
  }

  private String erasure(CharSequence blocks, DdlStatements ddl) {
    String columns = quoteAll(place().stream().map(Field::column).toList());
    // IN never matches NULL, so nullable keys are compared as text.
    String row =
        place().stream().anyMatch(field -> field.type.nullable())
            ? "toString(tuple(" + columns + "))"
            : columns;
    return ddl.delete(
        table(),
        "(%s) IN (SELECT %s FROM format(Native, unhex('%s')))%s"
            .formatted(row, row, blocks, tableSource.scope()));
  }
}
