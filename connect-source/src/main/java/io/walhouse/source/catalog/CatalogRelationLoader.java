package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresSession;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads all tables and partitions of the database from the catalog. */
final class CatalogRelationLoader {
  private static final String QUERY =
      """
      SELECT c.oid, nspname, relname, relkind, relreplident, relfilenode, relispartition,
             ARRAY(SELECT inhparent || ' ' || i.xmin FROM pg_inherits i WHERE inhrelid = c.oid),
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
             reltoastrelid,
             (SELECT max(d.xmin::text) FROM pg_depend d WHERE classid = 'pg_class'::regclass
                AND objid = c.oid AND refclassid = 'pg_namespace'::regclass),
             %s
      FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
      WHERE relkind IN ('r', 'p', 'f') AND relpersistence <> 't' AND c.oid >= 16384
      ORDER BY 2, 3
      """;

  private static final String READS_HYPERTABLES =
      """
      SELECT count(*) > 0 FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
      WHERE nspname = '_timescaledb_catalog' AND relname = 'hypertable'
        AND has_schema_privilege(s.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
      """;

  /** A hypertable that has no chunk yet can be recognised only here. */
  private static final String IS_HYPERTABLE =
      "(nspname, relname) IN (SELECT schema_name::name, table_name::name FROM _timescaledb_catalog.hypertable)";

  /** Publication 0 is one that Walhouse has yet to create, and that will send stored columns. */
  private static final String UNSENT_SINCE_18 =
      """
      (attgenerated = 'v' OR attgenerated = 's' AND %1$d <> 0 AND NOT EXISTS (
        SELECT FROM pg_publication p LEFT JOIN pg_publication_rel ON prpubid = p.oid AND prrelid = c.oid
        WHERE p.oid = %1$d AND coalesce(attnum = ANY (prattrs::int2[]), pubgencols = 's')))
      """;

  private CatalogRelationLoader() {}

  /** All tables of the database, each with its partitions or children below it. */
  static List<CatalogRelation> roots(PostgresSession session, Publication publication) {
    int version = session.version();
    String unsent =
        version >= 18
            ? UNSENT_SINCE_18.formatted(publication.oid())
            : version >= 12 ? "attgenerated <> ''" : "false";
    String keyLength = version >= 11 ? "indnkeyatts" : "indnatts";
    List<Boolean> readsHypertables = new ArrayList<>();
    session.defer(READS_HYPERTABLES, row -> readsHypertables.add(row.getBoolean(1)));
    List<CatalogRelation> relations =
        session.list(QUERY.formatted(keyLength, unsent, "false"), CatalogRelationLoader::read);
    if (readsHypertables.contains(true)) {
      relations =
          session.list(
              QUERY.formatted(keyLength, unsent, IS_HYPERTABLE), CatalogRelationLoader::read);
    }
    return CatalogRelation.roots(relations);
  }

  private static CatalogRelation read(ResultSet row) throws SQLException {
    List<String> key = List.of((String[]) row.getArray(9).getArray());
    List<String> unsent = List.of((String[]) row.getArray(13).getArray());
    return new CatalogRelation(
        row.getLong(1),
        new TableName(row.getString(2), row.getString(3)),
        row.getString(4).charAt(0),
        row.getString(5).charAt(0),
        row.getLong(6),
        row.getLong(14),
        row.getBoolean(7),
        Stream.of((String[]) row.getArray(8).getArray())
            .map(edge -> edge.split(" ", -1))
            .collect(Collectors.toMap(edge -> Long.valueOf(edge[0]), edge -> edge[1])),
        requireNonNullElse(row.getString(15), ""),
        Collections.disjoint(key, unsent) ? key : List.of(),
        List.of((String[]) row.getArray(10).getArray()),
        row.getBoolean(11),
        row.getBoolean(12),
        row.getBoolean(16),
        unsent,
        new ArrayList<>(),
        new ArrayList<>());
  }
}
