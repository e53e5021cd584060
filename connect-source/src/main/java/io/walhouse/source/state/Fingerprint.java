package io.walhouse.source.state;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.Table;
import java.util.List;
import java.util.Optional;

/**
 * What was last seen of a table. The stream cannot tell a rename from a drop and an add, and says
 * nothing of DDL that changes rows, so each reading of the catalog is compared with this.
 *
 * @param firstName the name under which the settings know the table
 * @param mapping see {@link Rules#mapping}
 * @param columnRules see {@link Rules#columnRules}
 * @param key attribute numbers
 * @param earlier the columns that WAL not yet read may have been written with
 */
public record Fingerprint(
    TableName name,
    TableName firstName,
    String mapping,
    String columnRules,
    List<String> destinations,
    List<Integer> key,
    int lastAttribute,
    List<Fingerprint.Attr> columns,
    List<Table.Part> parts,
    List<Fingerprint.Layout> earlier) {

  /**
   * A column.
   *
   * @param rule empty for a column that is copied as it is, {@link #HIDDEN}, or a digest of its
   *     mask
   * @param form a digest of what else shapes its values: composite fields, the generating
   *     expression
   * @param labels how many enum labels {@code labelDigest} covers
   */
  public record Attr(
      int id,
      String name,
      long type,
      int modifier,
      boolean generated,
      long revision,
      String rule,
      int form,
      int labels,
      int labelDigest) {
    public static final String HIDDEN = "hidden";

    public static Attr of(Attribute attribute, String rule) {
      List<String> labels = attribute.type().labels();
      return new Attr(
          attribute.id(),
          attribute.name(),
          attribute.typeOid(),
          attribute.modifier(),
          attribute.isGenerated(),
          attribute.revision(),
          rule,
          (attribute.type().layout() + requireNonNullElse(attribute.expression(), "")).hashCode(),
          labels.size(),
          labels.hashCode());
    }
  }

  /** Columns that no transaction committed after {@code until} can have used. */
  public record Layout(long until, List<Attr> columns) {}

  public Optional<Attr> column(int id) {
    return columns.stream().filter(column -> column.id() == id).findFirst();
  }

  public List<String> keyNames() {
    return key.stream().map(id -> column(id).orElseThrow().name()).toList();
  }

  public Fingerprint withEarlier(List<Layout> layouts) {
    return new Fingerprint(
        name,
        firstName,
        mapping,
        columnRules,
        destinations,
        key,
        lastAttribute,
        columns,
        parts,
        layouts);
  }
}
