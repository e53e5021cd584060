package io.walhouse.source.catalog;

import io.walhouse.contract.Problem;
import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A publication as the catalog shows it.
 *
 * @param ours whether Walhouse created it
 * @param filters the row filter, or an empty text, of each table that it sends changes of
 * @param entries the tables that it lists by name, by OID
 * @param schemas the entry of each schema that it lists
 */
record Publication(
    long oid,
    boolean ours,
    boolean allTables,
    boolean viaRoot,
    boolean storedGenerated,
    Map<TableName, String> filters,
    Map<Long, Publication.Listing> entries,
    Map<String, Long> schemas) {

  private static final String MARK = "Managed by Walhouse";

  /** {@code columns} is empty when the entry has no column list. */
  record Listing(long oid, List<String> columns) {}

  static void create(Session session, String name) {
    String options = session.version() >= 18 ? " WITH (publish_generated_columns = stored)" : "";
    String sql = "CREATE PUBLICATION " + Sql.name(name) + options;
    try {
      session.execute(
          sql + "; COMMENT ON PUBLICATION " + Sql.name(name) + " IS " + Sql.literal(MARK));
    } catch (PostgresException e) {
      throw e.is(PostgresException.NO_PRIVILEGE)
          ? new Problem(
              "Publication " + name + " does not exist, and this user may not create it.",
              "As the tables' owner, run: CREATE PUBLICATION " + Sql.name(name) + " FOR TABLE ...;",
              e)
          : e;
    }
  }

  static Optional<Publication> read(Session session, String name) {
    String sql =
        """
        SELECT p.oid, obj_description(p.oid, 'pg_publication'), puballtables,
               (to_jsonb(p) ->> 'pubviaroot')::bool, to_jsonb(p) ->> 'pubgencols' = 's',
               pubinsert AND pubupdate AND pubdelete AND coalesce((to_jsonb(p) ->> 'pubtruncate')::bool, true)
        FROM pg_publication p WHERE pubname =
        """;
    return session.first(
        sql + Sql.literal(name),
        row -> {
          if (!row.getBoolean(6)) {
            throw new Problem(
                "Publication "
                    + name
                    + " leaves out some kinds of change, so the copy could not be exact.",
                "Run: ALTER PUBLICATION %s SET (publish = 'insert, update, delete%s'); To keep deleted rows, use \"deletes\": \"ignore\" in the mapper."
                    .formatted(Sql.name(name), session.version() >= 11 ? ", truncate" : ""));
          }
          long oid = row.getLong(1);
          return new Publication(
              oid,
              MARK.equals(row.getString(2)),
              row.getBoolean(3),
              row.getBoolean(4),
              row.getBoolean(5),
              filters(session, name),
              entries(session, oid),
              schemas(session, oid));
        });
  }

  /** Whether the application's updates and deletes would succeed if this table were published. */
  boolean accepts(Node leaf) {
    boolean unpublishedColumns =
        leaf.generated().contains("v") || (leaf.generated().contains("s") && !storedGenerated);
    return leaf.hasKeyIdentity() || (leaf.hasFullIdentity() && !unpublishedColumns);
  }

  /** The published leaves at or below a node. */
  List<Table.Part> parts(Node node) {
    return parts(node, String.valueOf(oid), null).toList();
  }

  private Stream<Table.Part> parts(Node node, String above, @Nullable String inherited) {
    Listing entry = entries.get(node.oid());
    String filter = inherited != null ? inherited : filters.get(node.name());
    String membership =
        "%s/%s:%s:%s"
            .formatted(
                above,
                node.attachment(),
                entry == null ? "" : entry.oid(),
                schemas.getOrDefault(node.name().schema(), 0L));
    if (node.partitioned()) {
      return node.children().stream().flatMap(child -> parts(child, membership, filter));
    }
    return filter == null
        ? Stream.empty()
        : Stream.of(
            new Table.Part(node.oid(), node.file(), membership, filter.isEmpty() ? null : filter));
  }

  boolean covers(Node root) {
    return entries.containsKey(root.oid())
        || filters.containsKey(root.name())
        || !parts(root).isEmpty();
  }

  boolean publishes(Node root, String column) {
    return root.family()
        .map(node -> entries.get(node.oid()))
        .allMatch(
            entry ->
                entry == null || entry.columns().isEmpty() || entry.columns().contains(column));
  }

  private static Map<TableName, String> filters(Session session, String name) {
    return map(
        session,
        "SELECT schemaname, tablename, coalesce(to_jsonb(t) ->> 'rowfilter', '') FROM pg_publication_tables t WHERE pubname = "
            + Sql.literal(name),
        row -> Map.entry(new TableName(row.getString(1), row.getString(2)), row.getString(3)));
  }

  private static Map<Long, Listing> entries(Session session, long oid) {
    String listed = session.version() >= 15 ? "attnum = ANY (prattrs::int2[])" : "false";
    return map(
        session,
        "SELECT prrelid, r.oid, ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = prrelid AND %s) FROM pg_publication_rel r WHERE prpubid = %d"
            .formatted(listed, oid),
        row ->
            Map.entry(
                row.getLong(1),
                new Listing(row.getLong(2), List.of((String[]) row.getArray(3).getArray()))));
  }

  private static Map<String, Long> schemas(Session session, long oid) {
    return session.version() < 15
        ? Map.of()
        : map(
            session,
            "SELECT nspname, p.oid FROM pg_publication_namespace p JOIN pg_namespace s ON s.oid = pnnspid WHERE pnpubid = "
                + oid,
            row -> Map.entry(row.getString(1), row.getLong(2)));
  }

  private static <K, V> Map<K, V> map(
      Session session, String sql, Session.RowReader<Map.Entry<K, V>> reader) {
    Map<K, V> map = new HashMap<>();
    session.list(sql, reader).forEach(entry -> map.put(entry.getKey(), entry.getValue()));
    return map;
  }
}
