package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table or partition of the database, published or not.
 *
 * @param attachment changes when a partition is attached anew
 * @param key the columns of its identity index, else of its immediate primary key
 * @param ordinary whether it can be replicated at all, and is the user's own
 * @param generated the kinds of its generated columns: {@code s} stored, {@code v} virtual
 */
record Node(
    long oid,
    TableName name,
    boolean partitioned,
    char identity,
    long file,
    long parent,
    String attachment,
    List<String> key,
    List<String> partitionColumns,
    boolean ordinary,
    String generated,
    List<Node> children) {

  private static final String QUERY =
      """
      SELECT c.oid, nspname, relname, relkind = 'p', relreplident, relfilenode, inhparent, i.xmin::text,
             ARRAY(SELECT attname::text
                   FROM pg_index x, unnest(indkey) WITH ORDINALITY k(id, n), pg_attribute
                   WHERE indrelid = c.oid AND attrelid = c.oid AND attnum = k.id AND n <= %s
                     AND indimmediate AND indisvalid
                     AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END
                   ORDER BY n),
             ARRAY(SELECT coalesce(attname::text, '')
                   FROM pg_partitioned_table, unnest(partattrs) k(id)
                   LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = k.id
                   WHERE partrelid = c.oid),
             relpersistence = 'p' AND NOT EXISTS (
               SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'),
             %s
      FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
      LEFT JOIN pg_inherits i ON relispartition AND inhrelid = c.oid
      WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND c.oid >= 16384
      ORDER BY 2, 3
      """;
  private static final String GENERATED =
      "(SELECT string_agg(attgenerated::text, '') FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped)";

  /** All tables of the database, each with its partitions below it. */
  static List<Node> roots(Session session) {
    int version = session.version();
    List<Node> nodes =
        session.list(
            QUERY.formatted(
                version >= 11 ? "indnkeyatts" : "indnatts", version >= 18 ? GENERATED : "''"),
            row ->
                new Node(
                    row.getLong(1),
                    new TableName(row.getString(2), row.getString(3)),
                    row.getBoolean(4),
                    row.getString(5).charAt(0),
                    row.getLong(6),
                    row.getLong(7),
                    requireNonNullElse(row.getString(8), ""),
                    List.of((String[]) row.getArray(9).getArray()),
                    List.of((String[]) row.getArray(10).getArray()),
                    row.getBoolean(11),
                    requireNonNullElse(row.getString(12), ""),
                    new ArrayList<>()));
    Map<Long, List<Node>> byParent = nodes.stream().collect(Collectors.groupingBy(Node::parent));
    nodes.forEach(node -> node.children().addAll(byParent.getOrDefault(node.oid(), List.of())));
    return byParent.getOrDefault(0L, List.of());
  }

  Stream<Node> family() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(Node::family));
  }

  List<Node> leaves() {
    return family().filter(node -> !node.partitioned()).toList();
  }

  boolean hasFullIdentity() {
    return identity == 'f';
  }

  boolean hasKeyIdentity() {
    return identity != 'f' && identity != 'n' && !key.isEmpty();
  }
}
