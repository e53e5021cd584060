package io.walhouse.source.state;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.PostgresType;
import io.walhouse.source.catalog.PublishedTable;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What was last seen of a table. The stream cannot tell a rename from a drop and an add, and says
 * nothing of DDL that changes rows, so each reading of the catalog is compared with this.
 *
 * @param firstName the name under which the settings know the table
 * @param mapping see {@link io.walhouse.source.catalog.CaptureRules#mapping}
 * @param columnRules see {@link io.walhouse.source.catalog.CaptureRules#columnRules}
 * @param key attribute numbers
 * @param hidesKey whether part of the key is masked or left out, and so must be stored nowhere
 * @param relatives see {@link PublishedTable}
 * @param earlier the columns that WAL not yet read may have been written with
 * @param formerNames see {@link io.walhouse.contract.Shape}
 */
public record TableFingerprint(
    TableName name,
    TableName firstName,
    String mapping,
    String columnRules,
    List<String> destinations,
    List<Integer> key,
    boolean fullIdentity,
    int lastAttribute,
    List<TableFingerprint.Column> columns,
    List<PublishedTable.Part> parts,
    boolean hidesKey,
    List<TableName> relatives,
    List<TableFingerprint.Layout> earlier,
    Map<String, Integer> formerNames) {
  private static final int MAX_FORMER_NAMES = 100;

  public TableFingerprint {
    // Offsets of format 1 lack these fields.
    relatives = requireNonNullElse(relatives, List.of());
    formerNames = requireNonNullElse(formerNames, Map.of());
  }

  /**
   * A column.
   *
   * @param rule empty for a column that is copied as it is, {@link #HIDDEN}, or a digest of its
   *     mask
   * @param reading enough of its type to read the WAL after the table is dropped
   * @param form a digest of the composite types inside it
   * @param labels how many enum labels {@code labelDigest} covers
   */
  public record Column(
      int id,
      String name,
      long type,
      int modifier,
      PostgresType reading,
      boolean notNull,
      boolean generated,
      long revision,
      String rule,
      int form,
      int labels,
      int labelDigest) {
    public static final String HIDDEN = "hidden";

    public static Column of(Attribute attribute, String rule) {
      PostgresType type = attribute.type();
      List<String> labels = type.labels();
      return new Column(
          attribute.id(),
          attribute.name(),
          attribute.typeOid(),
          attribute.modifier(),
          new PostgresType(type.type(), type.money(), type.delimiter(), "", List.of()),
          attribute.notNull(),
          attribute.isGenerated(),
          attribute.revision(),
          rule,
          type.layout().hashCode(),
          labels.size(),
          labels.hashCode());
    }

    private Attribute toAttribute() {
      return new Attribute(
          id,
          name,
          type,
          modifier,
          "",
          reading,
          notNull,
          true,
          null,
          generated ? "" : null,
          !rule.equals(HIDDEN),
          revision);
    }
  }

  /**
   * Earlier columns and replica identity of a table. Only transactions that committed before {@code
   * until} can have used them.
   */
  public record Layout(long until, List<Column> columns, boolean fullIdentity) {}

  /** The table as it was last seen. It serves to read the WAL, but not to run a query. */
  public PublishedTable toTable(long oid) {
    Set<Long> members = new HashSet<>(Set.of(oid));
    parts.forEach(part -> members.add(part.oid()));
    return new PublishedTable(
        oid,
        name,
        members.size() > 1 && parts.stream().noneMatch(part -> part.oid() == oid),
        columns.stream().map(Column::toAttribute).toList(),
        lastAttribute,
        keyNames(),
        fullIdentity,
        members,
        relatives,
        parts,
        true,
        false);
  }

  /** The first name, if it has another now. */
  public @Nullable TableName alias() {
    return firstName.equals(name) ? null : firstName;
  }

  public Optional<Column> column(int id) {
    return columns.stream().filter(column -> column.id() == id).findFirst();
  }

  public List<String> keyNames() {
    return key.stream().map(id -> column(id).orElseThrow().name()).toList();
  }

  public TableFingerprint withEarlier(List<Layout> layouts) {
    return new TableFingerprint(
        name,
        firstName,
        mapping,
        columnRules,
        destinations,
        key,
        fullIdentity,
        lastAttribute,
        columns,
        parts,
        hidesKey,
        relatives,
        layouts,
        formerNames);
  }

  /**
   * The names that this table's columns have had, the present ones last. Only the latest are kept.
   */
  public Map<String, Integer> namesSoFar() {
    Map<String, Integer> names = new LinkedHashMap<>();
    formerNames.entrySet().stream()
        .skip(Math.max(0, formerNames.size() - MAX_FORMER_NAMES))
        .forEach(name -> names.put(name.getKey(), name.getValue()));
    columns.forEach(column -> names.put(column.name(), column.id()));
    return names;
  }
}
