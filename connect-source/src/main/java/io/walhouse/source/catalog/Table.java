package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Sql;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A published table as the catalog shows it now. A partitioned table is one table.
 *
 * @param lastAttribute the highest attribute number, dropped columns included
 * @param key empty for a table without an immediate unique key
 * @param members its own OID and those of all partitions below it
 * @param parts the published tables that hold its rows: itself, or its leaves
 * @param complete whether every leaf is published
 * @param silentTruncate whether a TRUNCATE of a part would be missing from the stream
 */
public record Table(
    long oid,
    TableName name,
    boolean partitioned,
    List<Attribute> attributes,
    int lastAttribute,
    List<String> key,
    boolean fullIdentity,
    Set<Long> members,
    List<Table.Part> parts,
    boolean complete,
    boolean silentTruncate) {

  /**
   * A table that holds rows.
   *
   * @param file changes when the rows are rewritten or truncated
   * @param toast its TOAST table, or 0. ALTER TABLE replaces it when it rewrites the rows; VACUUM
   *     FULL and TRUNCATE do not.
   * @param membership changes when the part leaves the table or the publication, even briefly
   * @param listed whether the publication names it, which keeps it from becoming unlogged
   * @param filter the publication's row filter
   */
  public record Part(
      long oid,
      long file,
      long toast,
      String membership,
      boolean listed,
      @Nullable String filter) {}

  /** The table in a FROM clause. The children of a plain table are tables of their own. */
  public String from() {
    return (partitioned ? "" : "ONLY ") + Sql.name(name);
  }

  /**
   * The condition for rows that the stream would carry, in some partitions or, if none is named, in
   * all.
   */
  public String published(Session session, List<Long> named) {
    List<Part> wanted =
        parts.stream().filter(part -> named.isEmpty() || named.contains(part.oid())).toList();
    if (complete
        && wanted.size() == parts.size()
        && wanted.stream().map(Part::filter).distinct().count() == 1) {
      return "(" + requireNonNullElse(wanted.get(0).filter(), "true") + ")";
    }
    StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("false");
    for (Part part : wanted) {
      String bounds =
          session.text(
              "SELECT coalesce(pg_get_partition_constraintdef(" + part.oid() + "), 'true')");
      any.add("(" + bounds + ") AND (" + requireNonNullElse(part.filter(), "true") + ")");
    }
    return any.toString();
  }

  /** A key, given as the text of its values, as a row in SQL. */
  public String keyLiteral(List<String> values) {
    return IntStream.range(0, key.size())
        .mapToObj(
            i ->
                attributes.stream()
                    .filter(column -> column.name().equals(key.get(i)))
                    .findFirst()
                    .orElseThrow()
                    .literal(values.get(i)))
        .collect(joining(", ", "(", ")"));
  }

  /** The condition for the rows of some keys. */
  public String hasKeyIn(List<List<String>> keys) {
    return keys.stream()
        .map(this::keyLiteral)
        .collect(joining(", ", "(" + Sql.names(key) + ") IN (VALUES ", ")"));
  }

  /**
   * Locks the table until the transaction ends, and makes sure that its name and columns still mean
   * what they meant when the catalog was read.
   */
  public void lock(Session session) {
    String expected =
        attributes.stream()
            .map(a -> a.id() + ":" + a.typeOid() + ":" + a.modifier() + ":" + a.name())
            .collect(joining(","));
    try {
      session.execute("SELECT FROM " + from() + " LIMIT 0");
      String actual =
          session.text(
              """
              SELECT string_agg(concat_ws(':', attnum, atttypid, atttypmod, attname), ',' ORDER BY attnum)
              FROM pg_attribute
              WHERE attrelid = %d AND attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
              """
                  .formatted(oid, Sql.literal(Sql.name(name))));
      if (!actual.equals(expected)) {
        throw new OutdatedException(name);
      }
    } catch (PostgresException e) {
      throw e.isOutdatedName() ? new OutdatedException(name) : e;
    }
  }
}
