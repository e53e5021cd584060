package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table or partition of the database, published or not.
 *
 * @param attachment changes when a partition is attached anew
 * @param toast the OID of its TOAST table, or 0
 * @param key the columns of its identity index, else of its immediate primary key; empty if the WAL
 *     would lack one
 * @param builtIn whether it belongs to an extension
 * @param unsent its generated columns that the publication does not send
 */
record Node(
    long oid,
    TableName name,
    boolean partitioned,
    char identity,
    long file,
    long toast,
    long parent,
    String attachment,
    List<String> key,
    List<String> partitionColumns,
    boolean logged,
    boolean builtIn,
    List<String> unsent,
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
             relpersistence = 'p', EXISTS (
               SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'),
             ARRAY(SELECT attname::text FROM pg_attribute
                   WHERE attrelid = c.oid AND NOT attisdropped AND %s),
             reltoastrelid
      FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
      LEFT JOIN pg_inherits i ON relispartition AND inhrelid = c.oid
      WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND c.oid >= 16384
      ORDER BY 2, 3
      """;

  /** Publication 0 is one that Walhouse has yet to create, and that will send stored columns. */
  private static final String UNSENT_SINCE_18 =
      """
      (attgenerated = 'v' OR attgenerated = 's' AND %1$d <> 0 AND NOT EXISTS (
        SELECT FROM pg_publication p LEFT JOIN pg_publication_rel ON prpubid = p.oid AND prrelid = c.oid
        WHERE p.oid = %1$d AND coalesce(attnum = ANY (prattrs::int2[]), pubgencols = 's')))
      """;

  /** All tables of the database, each with its partitions below it. */
  static List<Node> roots(Session session, Publication publication) {
    int version = session.version();
    String unsent =
        version >= 18
            ? UNSENT_SINCE_18.formatted(publication.oid())
            : version >= 12 ? "attgenerated <> ''" : "false";
    List<Node> nodes =
        session.list(
            QUERY.formatted(version >= 11 ? "indnkeyatts" : "indnatts", unsent), Node::read);
    Map<Long, List<Node>> byParent = nodes.stream().collect(Collectors.groupingBy(Node::parent));
    nodes.forEach(node -> node.children().addAll(byParent.getOrDefault(node.oid(), List.of())));
    return byParent.getOrDefault(0L, List.of());
  }

  private static Node read(ResultSet row) throws SQLException {
    List<String> key = List.of((String[]) row.getArray(9).getArray());
    List<String> unsent = List.of((String[]) row.getArray(13).getArray());
    return new Node(
        row.getLong(1),
        new TableName(row.getString(2), row.getString(3)),
        row.getBoolean(4),
        row.getString(5).charAt(0),
        row.getLong(6),
        row.getLong(14),
        row.getLong(7),
        requireNonNullElse(row.getString(8), ""),
        Collections.disjoint(key, unsent) ? key : List.of(),
        List.of((String[]) row.getArray(10).getArray()),
        row.getBoolean(11),
        row.getBoolean(12),
        unsent,
        new ArrayList<>());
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

  /** Whether this leaf could be replicated, and the application's updates would still succeed. */
  boolean isPublishable(int version) {
    return hasKeyIdentity() || (hasFullIdentity() && (version < 18 || unsent.isEmpty()));
  }
}
