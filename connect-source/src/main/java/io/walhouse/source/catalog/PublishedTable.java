package io.walhouse.source.catalog;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A published table as the catalog shows it now. It includes its partitions, or its children by
 * INHERITS.
 *
 * @param lastAttribute the highest attribute number, dropped columns included
 * @param key empty for a table without an immediate unique key
 * @param members its own OID and those of all partitions or children below it
 * @param relatives its ancestors and descendants by INHERITS, which show the same values
 * @param parts the published tables that hold its rows: itself, or its leaves
 * @param complete whether every leaf is published
 * @param silentTruncate whether a TRUNCATE of a part would be missing from the stream
 */
public record PublishedTable(
    long oid,
    TableName name,
    boolean partitioned,
    List<Attribute> attributes,
    int lastAttribute,
    List<String> key,
    boolean fullIdentity,
    Set<Long> members,
    List<TableName> relatives,
    List<PublishedTable.Part> parts,
    boolean complete,
    boolean silentTruncate) {

  /**
   * A table that holds rows.
   *
   * @param file changes when the rows are rewritten or truncated
   * @param toast its TOAST table, or 0. ALTER TABLE replaces it when it rewrites the rows; VACUUM
   *     FULL and TRUNCATE do not.
   * @param membership changes when the part leaves the table or the publication, even briefly
   * @param terms changes with the publication's options, and when the part leaves a published
   *     schema, even briefly. Null in format 1.
   * @param listed whether the publication names it, which keeps it from becoming unlogged
   * @param filter the publication's row filter
   */
  public record Part(
      long oid,
      long file,
      long toast,
      String membership,
      @Nullable String terms,
      boolean listed,
      @Nullable String filter) {}

  /** Whether it has children by INHERITS. */
  public boolean inherited() {
    return !partitioned && members.size() > 1;
  }

  /** The table in a FROM clause. A first child counts once the catalog has shown it. */
  public String from() {
    return (partitioned || inherited() ? "" : "ONLY ") + PostgresSql.name(name);
  }

  Attribute keyColumn(int position) {
    return attributes.stream()
        .filter(column -> column.name().equals(key.get(position)))
        .findFirst()
        .orElseThrow();
  }

  /** A key, given as the text of its values, as a row in SQL. */
  private String keyLiteral(List<String> values) {
    return IntStream.range(0, key.size())
        .mapToObj(i -> keyColumn(i).literal(values.get(i)))
        .collect(joining(", ", "(", ")"));
  }

  /** The condition for the rows of some keys. */
  public String hasKeyIn(List<List<String>> keys) {
    return keys.stream()
        .map(this::keyLiteral)
        .collect(joining(", ", "(" + PostgresSql.names(key) + ") IN (VALUES ", ")"));
  }
}
