package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresSession;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table or partition of the database, published or not.
 *
 * @param kind Postgres' relkind
 * @param toast the OID of its TOAST table, or 0
 * @param parents for each table that it is a partition or child of, a text that changes when it is
 *     attached anew
 * @param placement changes when it moves to another schema
 * @param key the columns of its identity index, else of its immediate primary key; empty if the WAL
 *     would lack one
 * @param builtIn whether it belongs to an extension
 * @param unsent its generated columns that the publication does not send
 * @param children its partitions, or its children by INHERITS
 * @param relatives see {@link PublishedTable}
 */
record CatalogRelation(
    long oid,
    TableName name,
    char kind,
    char identity,
    long file,
    long toast,
    boolean partition,
    Map<Long, String> parents,
    String placement,
    List<String> key,
    List<String> partitionColumns,
    boolean logged,
    boolean builtIn,
    boolean hypertable,
    List<String> unsent,
    List<CatalogRelation> children,
    List<TableName> relatives) {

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

  /** One that has no chunk yet shows only here. */
  private static final String IS_HYPERTABLE =
      "(nspname, relname) IN (SELECT schema_name::name, table_name::name FROM _timescaledb_catalog.hypertable)";

  /** Publication 0 is one that Walhouse has yet to create, and that will send stored columns. */
  private static final String UNSENT_SINCE_18 =
      """
      (attgenerated = 'v' OR attgenerated = 's' AND %1$d <> 0 AND NOT EXISTS (
        SELECT FROM pg_publication p LEFT JOIN pg_publication_rel ON prpubid = p.oid AND prrelid = c.oid
        WHERE p.oid = %1$d AND coalesce(attnum = ANY (prattrs::int2[]), pubgencols = 's')))
      """;

  /** All tables of the database, each with its partitions or children below it. */
  static List<CatalogRelation> roots(PostgresSession session, Publication publication) {
    int version = session.version();
    String unsent =
        version >= 18
            ? UNSENT_SINCE_18.formatted(publication.oid())
            : version >= 12 ? "attgenerated <> ''" : "false";
    String hypertable = session.text(READS_HYPERTABLES).equals("t") ? IS_HYPERTABLE : "false";
    List<CatalogRelation> nodes =
        session.list(
            QUERY.formatted(version >= 11 ? "indnkeyatts" : "indnatts", unsent, hypertable),
            CatalogRelation::read);
    Map<Long, CatalogRelation> byOid =
        nodes.stream().collect(Collectors.toMap(CatalogRelation::oid, relation -> relation));
    for (CatalogRelation relation : nodes) {
      relation.parents().keySet().stream()
          .flatMap(parent -> Stream.ofNullable(byOid.get(parent)))
          .forEach(parent -> parent.children().add(relation));
    }
    for (CatalogRelation parent : nodes.stream().filter(CatalogRelation::inherited).toList()) {
      parent
          .family()
          .skip(1)
          .forEach(
              heir -> {
                parent.relatives().add(heir.name());
                heir.relatives().add(parent.name());
              });
    }
    return nodes.stream()
        .filter(
            relation -> !relation.partition() && !relation.foreign() && !relation.isTimescales())
        .toList();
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

  boolean partitioned() {
    return kind == 'p';
  }

  boolean foreign() {
    return kind == 'f';
  }

  /** Whether it has children by INHERITS. */
  boolean inherited() {
    return !partitioned() && !children.isEmpty();
  }

  @Override
  public boolean hypertable() {
    return hypertable || children.stream().anyMatch(CatalogRelation::isTimescales);
  }

  private boolean isTimescales() {
    return name.schema().startsWith("_timescaledb_");
  }

  /** Itself and all below it. A child with several parents comes once. */
  Stream<CatalogRelation> family() {
    Map<Long, CatalogRelation> found = new LinkedHashMap<>();
    collect(found);
    return found.values().stream();
  }

  private void collect(Map<Long, CatalogRelation> found) {
    if (found.putIfAbsent(oid, this) == null) {
      children.forEach(child -> child.collect(found));
    }
  }

  /** Those of its family that hold rows. */
  List<CatalogRelation> leaves() {
    return family().filter(relation -> !relation.partitioned()).toList();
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
