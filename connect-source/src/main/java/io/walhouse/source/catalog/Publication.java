package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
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
    PublicationVersion publicationVersion,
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
    return new Publication(new PublicationVersion(0, 0), true, false, false, Map.of(), Map.of());
  }

  long oid() {
    return publicationVersion.oid();
  }

  /** This one, had these tables been added. */
  Publication with(List<CatalogRelation> added) {
    Map<Long, Listing> more = new HashMap<>(entries);
    added.forEach(relation -> more.putIfAbsent(relation.oid(), new Listing(0, List.of(), null)));
    return new Publication(publicationVersion, ours, allTables, viaRoot, more, schemas);
  }

  static List<String> creation(PostgresSession session, String name) {
    String options = session.version() >= 18 ? " WITH (publish_generated_columns = stored)" : "";
    return List.of(
        "CREATE PUBLICATION " + PostgresSql.name(name) + options,
        "COMMENT ON PUBLICATION " + PostgresSql.name(name) + " IS " + PostgresSql.literal(MARK));
  }

  static void create(PostgresSession session, String name) {
    try {
      session.execute(String.join("; ", creation(session, name)));
    } catch (PostgresException e) {
      throw e.is(PostgresException.NO_PRIVILEGE)
          ? new ActionableException(
              "Publication " + name + " does not exist, and this user may not create it.",
              "As the tables' owner, run: CREATE PUBLICATION "
                  + PostgresSql.name(name)
                  + " FOR TABLE ...;",
              e)
          : e;
    }
  }

  static Optional<PublicationVersion> edition(PostgresSession session, String name) {
    return session.first(
        "SELECT oid, xmin::text::int8 FROM pg_publication WHERE pubname = "
            + PostgresSql.literal(name),
        row -> new PublicationVersion(row.getLong(1), row.getLong(2)));
  }

  static Optional<Publication> read(PostgresSession session, String name) {
    String sql =
        """
        SELECT p.oid, obj_description(p.oid, 'pg_publication'), puballtables,
               (to_jsonb(p) ->> 'pubviaroot')::bool,
               pubinsert AND pubupdate AND pubdelete AND coalesce((to_jsonb(p) ->> 'pubtruncate')::bool, true),
               p.xmin::text::int8
        FROM pg_publication p WHERE pubname =
        """;
    return session.first(
        sql + PostgresSql.literal(name),
        row -> {
          if (!row.getBoolean(5)) {
            throw new ActionableException(
                "Publication "
                    + name
                    + " leaves out some kinds of change, so the copy could not be exact.",
                "Run: ALTER PUBLICATION %s SET (publish = 'insert, update, delete%s'); To keep deleted rows, use \"deletes\": \"ignore\" in the mapper."
                    .formatted(
                        PostgresSql.name(name), session.version() >= 11 ? ", truncate" : ""));
          }
          long oid = row.getLong(1);
          return new Publication(
              new PublicationVersion(oid, row.getLong(6)),
              MARK.equals(row.getString(2)),
              row.getBoolean(3),
              row.getBoolean(4),
              entries(session, oid),
              schemas(session, oid));
        });
  }

  /** The published leaves at or below a table. */
  List<PublishedTable.Part> parts(CatalogRelation root) {
    Map<Long, PublishedTable.Part> parts = new LinkedHashMap<>();
    Predicate<CatalogRelation> fits =
        root.inherited() ? InheritanceTree.of(root)::fits : leaf -> true;
    collect(root, oid() + "/", null, fits, parts);
    return List.copyOf(parts.values());
  }

  /** {@code top} is the highest partitioned ancestor that the publication includes. */
  private void collect(
      CatalogRelation relation,
      String path,
      @Nullable CatalogRelation top,
      Predicate<CatalogRelation> fits,
      Map<Long, PublishedTable.Part> parts) {
    Listing entry = entries.get(relation.oid());
    CatalogRelation included = top == null && includes(relation) ? relation : top;
    String membership =
        "%s:%s:%s"
            .formatted(
                path,
                entry == null ? "" : entry.oid(),
                schemas.getOrDefault(relation.name().schema(), 0L));
    if (included != null && relation.kind() == 'r' && relation.logged() && fits.test(relation)) {
      parts.putIfAbsent(relation.oid(), part(relation, included, membership));
    }
    for (CatalogRelation child : relation.children()) {
      String below = membership + "/" + child.parents().get(relation.oid());
      collect(child, below, relation.partitioned() ? included : null, fits, parts);
    }
  }

  private PublishedTable.Part part(
      CatalogRelation leaf, CatalogRelation included, String membership) {
    CatalogRelation sender = viaRoot ? included : leaf;
    Listing rule = includesAllOf(sender.name().schema()) ? null : entries.get(sender.oid());
    String filter = rule == null ? null : rule.filter();
    boolean bySchema = !allTables && !entries.containsKey(included.oid());
    return new PublishedTable.Part(
        leaf.oid(),
        leaf.file(),
        leaf.toast(),
        filter == null ? membership : membership + "/" + sender.oid(),
        publicationVersion.written() + (bySchema ? ":" + included.placement() : ""),
        entries.containsKey(leaf.oid()),
        filter);
  }

  boolean includes(CatalogRelation relation) {
    return entries.containsKey(relation.oid()) || includesAllOf(relation.name().schema());
  }

  private boolean includesAllOf(String schema) {
    return allTables || schemas.containsKey(schema);
  }

  boolean covers(CatalogRelation root) {
    return (includes(root) && root.logged()) || (root.partitioned() && !parts(root).isEmpty());
  }

  boolean publishes(CatalogRelation root, String column) {
    return root.family()
        .map(relation -> entries.get(relation.oid()))
        .allMatch(
            entry ->
                entry == null || entry.columns().isEmpty() || entry.columns().contains(column));
  }

  private static Map<Long, Listing> entries(PostgresSession session, long oid) {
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

  private static Map<String, Long> schemas(PostgresSession session, long oid) {
    return session.version() < 15
        ? Map.of()
        : map(
            session,
            "SELECT nspname, p.oid FROM pg_publication_namespace p JOIN pg_namespace s ON s.oid = pnnspid WHERE pnpubid = "
                + oid,
            row -> Map.entry(row.getString(1), row.getLong(2)));
  }

  private static <K, V> Map<K, V> map(
      PostgresSession session, String sql, PostgresSession.RowReader<Map.Entry<K, V>> reader) {
    Map<K, V> map = new HashMap<>();
    session.list(sql, reader).forEach(entry -> map.put(entry.getKey(), entry.getValue()));
    return map;
  }
}
