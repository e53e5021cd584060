package io.walhouse.source.catalog;

import io.walhouse.contract.Problem;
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
 * A publication as the catalog shows it. The view pg_publication_tables is not used: it ignores the
 * snapshot, and locks every table.
 *
 * @param ours whether Walhouse created it
 * @param entries the tables that it lists by name, by OID
 * @param schemas the entry of each schema that it lists
 */
record Publication(
    long oid,
    boolean ours,
    boolean allTables,
    boolean viaRoot,
    Map<Long, Publication.Listing> entries,
    Map<String, Long> schemas) {

  private static final String MARK = "Managed by Walhouse";

  /** {@code columns} is empty when the entry has no column list. */
  record Listing(long oid, List<String> columns, @Nullable String filter) {}

  /** One that Walhouse has just created. */
  static Publication empty() {
    return new Publication(0, true, false, false, Map.of(), Map.of());
  }

  /** This one, had these tables been added. */
  Publication with(List<Node> added) {
    Map<Long, Listing> more = new HashMap<>(entries);
    added.forEach(node -> more.putIfAbsent(node.oid(), new Listing(0, List.of(), null)));
    return new Publication(oid, ours, allTables, viaRoot, more, schemas);
  }

  static List<String> creation(Session session, String name) {
    String options = session.version() >= 18 ? " WITH (publish_generated_columns = stored)" : "";
    return List.of(
        "CREATE PUBLICATION " + Sql.name(name) + options,
        "COMMENT ON PUBLICATION " + Sql.name(name) + " IS " + Sql.literal(MARK));
  }

  static void create(Session session, String name) {
    try {
      session.execute(String.join("; ", creation(session, name)));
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
               (to_jsonb(p) ->> 'pubviaroot')::bool,
               pubinsert AND pubupdate AND pubdelete AND coalesce((to_jsonb(p) ->> 'pubtruncate')::bool, true)
        FROM pg_publication p WHERE pubname =
        """;
    return session.first(
        sql + Sql.literal(name),
        row -> {
          if (!row.getBoolean(5)) {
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
              entries(session, oid),
              schemas(session, oid));
        });
  }

  /** The published leaves at or below a node. */
  List<Table.Part> parts(Node node) {
    return parts(node, String.valueOf(oid), null).toList();
  }

  /** {@code top} is the highest ancestor that the publication includes. */
  private Stream<Table.Part> parts(Node node, String above, @Nullable Node top) {
    Listing entry = entries.get(node.oid());
    Node included = top == null && includes(node) ? node : top;
    String membership =
        "%s/%s:%s:%s"
            .formatted(
                above,
                node.attachment(),
                entry == null ? "" : entry.oid(),
                schemas.getOrDefault(node.name().schema(), 0L));
    if (node.partitioned()) {
      return node.children().stream().flatMap(child -> parts(child, membership, included));
    }
    if (included == null || !node.logged()) {
      return Stream.empty();
    }
    Node sender = viaRoot ? included : node;
    Listing rule = includesAllOf(sender.name().schema()) ? null : entries.get(sender.oid());
    String filter = rule == null ? null : rule.filter();
    return Stream.of(
        new Table.Part(
            node.oid(),
            node.file(),
            node.toast(),
            filter == null ? membership : membership + "/" + sender.oid(),
            entry != null,
            filter));
  }

  private boolean includes(Node node) {
    return entries.containsKey(node.oid()) || includesAllOf(node.name().schema());
  }

  private boolean includesAllOf(String schema) {
    return allTables || schemas.containsKey(schema);
  }

  boolean covers(Node root) {
    return (includes(root) && root.logged()) || !parts(root).isEmpty();
  }

  boolean publishes(Node root, String column) {
    return root.family()
        .map(node -> entries.get(node.oid()))
        .allMatch(
            entry ->
                entry == null || entry.columns().isEmpty() || entry.columns().contains(column));
  }

  private static Map<Long, Listing> entries(Session session, long oid) {
    String listed = session.version() >= 15 ? "attnum = ANY (prattrs::int2[])" : "false";
    String filter = session.version() >= 15 ? "pg_get_expr(prqual, prrelid)" : "NULL";
    return map(
        session,
        "SELECT prrelid, r.oid, ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = prrelid AND %s), %s FROM pg_publication_rel r WHERE prpubid = %d"
            .formatted(listed, filter, oid),
        row ->
            Map.entry(
                row.getLong(1),
                new Listing(
                    row.getLong(2),
                    List.of((String[]) row.getArray(3).getArray()),
                    row.getString(4))));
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
