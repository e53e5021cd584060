package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads and creates publications. The view pg_publication_tables is not used: it ignores the
 * snapshot, and locks every table.
 */
final class PublicationQueries {
  static final String OWNER_COMMENT = "Managed by Walhouse";

  private PublicationQueries() {}

  static List<String> creation(PostgresSession session, String name) {
    String options = session.version() >= 18 ? " WITH (publish_generated_columns = stored)" : "";
    return List.of(
        "CREATE PUBLICATION " + PostgresSql.name(name) + options,
        "COMMENT ON PUBLICATION "
            + PostgresSql.name(name)
            + " IS "
            + PostgresSql.literal(OWNER_COMMENT));
  }

  /** {@code action} is ADD or DROP. */
  static String alter(String name, String action, CatalogRelation table) {
    return "ALTER PUBLICATION %s %s TABLE ONLY %s"
        .formatted(PostgresSql.name(name), action, PostgresSql.name(table.name()));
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

  static Optional<PublicationVersion> version(PostgresSession session, String name) {
    return session.first(
        "SELECT oid, xmin::text::int8 FROM pg_publication WHERE pubname = "
            + PostgresSql.literal(name),
        row -> new PublicationVersion(row.getLong(1), row.getLong(2)));
  }

  static Optional<Publication> read(PostgresSession session, String name, Expressions expressions) {
    String sql =
        """
        SELECT p.oid, obj_description(p.oid, 'pg_publication'), puballtables,
               (to_jsonb(p) ->> 'pubviaroot')::bool,
               pubinsert AND pubupdate AND pubdelete AND coalesce((to_jsonb(p) ->> 'pubtruncate')::bool, true),
               p.xmin::text::int8
        FROM pg_publication p WHERE pubname =
        """;
    String oid =
        "(SELECT oid FROM pg_publication WHERE pubname = " + PostgresSql.literal(name) + ")";
    Map<Long, Publication.Listing> entries = deferEntries(session, oid, expressions);
    Map<String, Long> schemas = deferSchemas(session, oid);
    return session.first(
        sql + PostgresSql.literal(name),
        row -> {
          if (!row.getBoolean(5)) {
            String alter =
                "ALTER PUBLICATION %s SET (publish = 'insert, update, delete%s')"
                    .formatted(PostgresSql.name(name), session.version() >= 11 ? ", truncate" : "");
            throw new ActionableException(
                    "Publication "
                        + name
                        + " leaves out some kinds of change, so the copy could not be exact.",
                    "Run: "
                        + alter
                        + "; To keep deleted rows, use \"deletes\": \"ignore\" in the mapper.")
                .withScript(ActionableException.Server.POSTGRES, alter);
          }
          return new Publication(
              new PublicationVersion(row.getLong(1), row.getLong(6)),
              OWNER_COMMENT.equals(row.getString(2)),
              row.getBoolean(3),
              row.getBoolean(4),
              entries,
              schemas);
        });
  }

  private static Map<Long, Publication.Listing> deferEntries(
      PostgresSession session, String oid, Expressions expressions) {
    String listed = session.version() >= 15 ? "attnum = ANY (prattrs::int2[])" : "false";
    String filter =
        session.version() >= 15
            ? "prqual IS NOT NULL, " + expressions.print("prqual", "prrelid")
            : "false, NULL";
    return map(
        session,
        "SELECT prrelid, r.oid, ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = prrelid AND %s), %s FROM pg_publication_rel r WHERE prpubid = %s"
            .formatted(listed, filter, oid),
        row ->
            Map.entry(
                row.getLong(1),
                new Publication.Listing(
                    row.getLong(2),
                    List.of((String[]) row.getArray(3).getArray()),
                    row.getBoolean(4)
                        ? expressions
                            .resolve("filter " + row.getLong(2), row.getString(5))
                            .orElse(Expressions.UNKNOWN_FILTER)
                        : null)));
  }

  private static Map<String, Long> deferSchemas(PostgresSession session, String oid) {
    return session.version() < 15
        ? Map.of()
        : map(
            session,
            "SELECT nspname, p.oid FROM pg_publication_namespace p JOIN pg_namespace s ON s.oid = pnnspid WHERE pnpubid = "
                + oid,
            row -> Map.entry(row.getString(1), row.getLong(2)));
  }

  /** The map is filled by the next statement. */
  private static <K, V> Map<K, V> map(
      PostgresSession session, String sql, PostgresSession.RowReader<Map.Entry<K, V>> reader) {
    Map<K, V> map = new HashMap<>();
    session.defer(
        sql,
        row -> {
          Map.Entry<K, V> entry = reader.read(row);
          return map.put(entry.getKey(), entry.getValue());
        });
    return map;
  }
}
