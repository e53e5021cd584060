package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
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

  /**
   * The condition for rows that the stream would carry, in some partitions or, if none is named, in
   * all.
   */
  public String published(PostgresSession session, List<Long> named) {
    List<Part> wanted =
        parts.stream().filter(part -> named.isEmpty() || named.contains(part.oid())).toList();
    if (complete
        && !inherited()
        && wanted.size() == parts.size()
        && wanted.stream().map(Part::filter).distinct().count() == 1) {
      return "(" + requireNonNullElse(wanted.get(0).filter(), "true") + ")";
    }
    StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("false");
    for (Part part : wanted) {
      String bounds =
          inherited()
              ? "tableoid = " + part.oid() + "::oid"
              : session.text(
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
        .collect(joining(", ", "(" + PostgresSql.names(key) + ") IN (VALUES ", ")"));
  }

  /**
   * Begins a transaction that locks the table, and makes sure that its name and columns still mean
   * what they meant when the catalog was read.
   */
  void lock(PostgresSession session, String begin) {
    String expected =
        attributes.stream()
            .filter(column -> !column.isSystem())
            .map(a -> a.id() + ":" + a.typeOid() + ":" + a.modifier() + ":" + a.name())
            .collect(joining(","));
    try {
      String actual =
          session.text(
              """
              %s; SELECT FROM %s LIMIT 0;
              SELECT string_agg(concat_ws(':', attnum, atttypid, atttypmod, attname), ',' ORDER BY attnum)
              FROM pg_attribute
              WHERE attrelid = %d AND attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
              """
                  .formatted(begin, from(), oid, PostgresSql.literal(PostgresSql.name(name))));
      if (!actual.equals(expected)) {
        throw new StaleCatalogException(name);
      }
    } catch (PostgresException e) {
      throw e.isOutdatedName() ? new StaleCatalogException(name) : e;
    }
  }

  /** An older snapshot finds a rewritten table empty, or its rows in another order. */
  void requireSameFiles(PostgresSession session) {
    List<Long> files =
        session.list(
            "SELECT pg_relation_filenode(unnest(%s))"
                .formatted(PostgresSql.oids(parts.stream().map(Part::oid).toList())),
            row -> row.getLong(1));
    if (!files.equals(parts.stream().map(Part::file).toList())) {
      throw new StaleCatalogException(name);
    }
  }
}
