package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Problem;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the columns and keys of published tables. */
final class Tables {
  private static final String ATTRIBUTES =
      """
      SELECT attrelid, attnum, attname, atttypid, atttypmod,
             '::' || format_type(atttypid, atttypmod) || coalesce(' COLLATE ' || (
               SELECT collnamespace::regnamespace || '.' || quote_ident(collname)
               FROM pg_collation c WHERE c.oid = attcollation AND collname <> 'default'), ''),
             attnotnull, (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
                          WHERE adrelid = attrelid AND adnum = attnum AND %s),
             coalesce((SELECT -d.oid::int8 FROM pg_attrdef d WHERE adrelid = attrelid AND adnum = attnum),
                      a.xmin::text::int8),
             attisdropped
      FROM pg_attribute a WHERE attrelid = ANY (%s) AND attnum > 0 ORDER BY attnum
      """;

  private static final String FILLS =
      """
      SELECT attrelid || ':' || attname, array_to_string(attmissingval, '')
      FROM pg_attribute WHERE atthasmissing AND NOT attisdropped
      """;

  private final Publication publication;
  private final int version;
  private final Map<Long, List<Attribute>> attributes = new HashMap<>();
  private final Map<Long, Integer> lastAttributes = new HashMap<>();

  private Tables(Publication publication, int version) {
    this.publication = publication;
    this.version = version;
  }

  /** Call inside the transaction that read the nodes. */
  static List<Table> read(Session session, Publication publication, List<Node> roots) {
    Tables tables = new Tables(publication, session.version());
    tables.readAttributes(session, roots);
    // A migration may create a table before its first column.
    return roots.stream()
        .filter(root -> tables.attributes.containsKey(root.oid()))
        .map(tables::table)
        .toList();
  }

  private void readAttributes(Session session, List<Node> roots) {
    Map<Long, Node> byOid = roots.stream().collect(Collectors.toMap(Node::oid, root -> root));
    Types types = new Types(session, byOid.keySet());
    Map<String, String> fills = new HashMap<>();
    if (version >= 11) {
      session.list(FILLS, row -> fills.put(row.getString(1), row.getString(2)));
    }
    session.list(
        ATTRIBUTES.formatted(
            version >= 12 ? "attgenerated <> ''" : "false", Sql.oids(byOid.keySet())),
        row -> {
          Node root = requireNonNull(byOid.get(row.getLong(1)));
          String name = row.getString(3);
          List<@Nullable String> older =
              root.leaves().stream()
                  .map(leaf -> fills.get(leaf.oid() + ":" + name))
                  .distinct()
                  .toList();
          lastAttributes.put(root.oid(), row.getInt(2));
          return !row.getBoolean(10)
              && attributes
                  .computeIfAbsent(root.oid(), oid -> new ArrayList<>())
                  .add(
                      new Attribute(
                          row.getInt(2),
                          name,
                          row.getLong(4),
                          row.getInt(5),
                          row.getString(6),
                          types.resolve(row.getLong(4), row.getInt(5)),
                          row.getBoolean(7),
                          older.stream().anyMatch(Objects::nonNull),
                          older.size() == 1 ? older.get(0) : null,
                          row.getString(8),
                          publication.publishes(root, name),
                          row.getLong(9)));
        });
  }

  private Table table(Node root) {
    List<Table.Part> parts = publication.parts(root);
    Set<Long> published = parts.stream().map(Table.Part::oid).collect(Collectors.toSet());
    List<Node> leaves =
        root.leaves().stream().filter(leaf -> published.contains(leaf.oid())).toList();
    return new Table(
        root.oid(),
        root.name(),
        root.partitioned(),
        attributes.getOrDefault(root.oid(), List.of()),
        lastAttributes.getOrDefault(root.oid(), 0),
        key(root, leaves),
        !leaves.isEmpty() && leaves.stream().allMatch(Node::hasFullIdentity),
        root.family().map(Node::oid).collect(Collectors.toSet()),
        parts,
        leaves.size() == root.leaves().size(),
        version < 11 || (root.partitioned() && publication.viaRoot()));
  }

  /** The key that all leaves share is the table's, if equal keys must land in the same leaf. */
  private static List<String> key(Node root, List<Node> leaves) {
    Set<List<String>> keys =
        leaves.stream().filter(Node::hasKeyIdentity).map(Node::key).collect(Collectors.toSet());
    if (keys.isEmpty() || keys.equals(Set.of(root.key()))) {
      return root.key();
    }
    List<String> key = keys.iterator().next();
    if (leaves.stream().allMatch(leaf -> leaf.key().equals(key))
        && root.family().allMatch(node -> key.containsAll(node.partitionColumns()))) {
      return key;
    }
    throw new Problem(
        "The partitions of " + root.name() + " have keys that do not tell all of its rows apart.",
        "Give the table a primary key, or run ALTER TABLE ... REPLICA IDENTITY FULL on each partition.");
  }
}
