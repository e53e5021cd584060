package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the columns and keys of published tables. */
final class PublishedTableLoader {
  private static final String ATTRIBUTES =
      """
      SELECT attrelid, attnum, attname, atttypid, atttypmod,
             '::' || format_type(atttypid, atttypmod) || coalesce(' COLLATE ' || (
               SELECT collnamespace::regnamespace || '.' || quote_ident(collname)
               FROM pg_collation c WHERE c.oid = attcollation AND collname <> 'default'), ''),
             attnotnull,
             coalesce((SELECT -d.oid::int8 FROM pg_attrdef d WHERE adrelid = attrelid AND adnum = attnum),
                      a.xmin::text::int8),
             attisdropped, attndims
      FROM pg_attribute a WHERE attrelid = ANY (%s) AND attnum > 0 ORDER BY attnum
      """;

  private static final String FILLS =
      """
      SELECT attrelid || ':' || attname, array_to_string(attmissingval, '')
      FROM pg_attribute WHERE atthasmissing AND NOT attisdropped
      """;

  /** A column that is added to a parent takes over the values of a child's column of that name. */
  private static final String MERGED =
      "SELECT attrelid || ':' || attname FROM pg_attribute WHERE attinhcount + attislocal::int > 1 AND attrelid = ANY (%s)";

  /**
   * Each generating expression, and whether this user may call its functions. Their dependencies
   * moved from the column to its default in release 15.
   */
  private static final String EXPRESSIONS =
      """
      SELECT attrelid || ':' || attname, %s, NOT EXISTS (
        SELECT FROM pg_depend JOIN pg_proc p ON refclassid = 'pg_proc'::regclass AND p.oid = refobjid
        WHERE (classid = 'pg_attrdef'::regclass AND objid = d.oid
            OR classid = 'pg_class'::regclass AND objid = attrelid AND objsubid = attnum)
          AND NOT (has_function_privilege(p.oid, 'EXECUTE') AND has_schema_privilege(pronamespace, 'USAGE'))), d.oid
      FROM pg_attribute JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum
      WHERE attgenerated <> '' AND attrelid = ANY (%s)
      """;

  private record Expression(String sql, boolean allowed) {}

  private final Map<String, Expression> expressions = new HashMap<>();
  private final Publication publication;
  private final int version;
  private final Map<Long, List<Attribute>> attributes = new HashMap<>();
  private final Map<Long, Integer> lastAttributes = new HashMap<>();

  private PublishedTableLoader(Publication publication, int version) {
    this.publication = publication;
    this.version = version;
  }

  /** Call inside the transaction that read the relations. A table with a problem is left out. */
  static List<PublishedTable> read(
      PostgresSession session,
      Publication publication,
      List<CatalogRelation> roots,
      Expressions printer,
      Consumer<TableProblem> problems) {
    PublishedTableLoader loader = new PublishedTableLoader(publication, session.version());
    loader.readAttributes(session, roots, printer);
    List<PublishedTable> tables = new ArrayList<>();
    for (CatalogRelation root : roots) {
      try {
        // A migration may create a table before its first column.
        if (loader.attributes.containsKey(root.oid())) {
          tables.add(loader.table(root));
        }
      } catch (ActionableException e) {
        problems.accept(new TableProblem(root.oid(), root.name(), e));
      }
    }
    return tables;
  }

  private void readAttributes(
      PostgresSession session, List<CatalogRelation> roots, Expressions printer) {
    Map<Long, CatalogRelation> byOid =
        roots.stream().collect(Collectors.toMap(CatalogRelation::oid, root -> root));
    TypeCatalog types = new TypeCatalog(session, byOid.keySet());
    Map<String, String> fills = new HashMap<>();
    if (version >= 11) {
      session.defer(FILLS, row -> fills.put(row.getString(1), row.getString(2)));
    }
    String members =
        PostgresSql.oids(
            roots.stream().flatMap(CatalogRelation::family).map(CatalogRelation::oid).toList());
    Set<String> merged = new HashSet<>();
    session.defer(MERGED.formatted(members), row -> merged.add(row.getString(1)));
    if (version >= 12) {
      session.defer(
          EXPRESSIONS.formatted(printer.print("adbin", "adrelid"), members),
          row ->
              expressions.put(
                  row.getString(1),
                  new Expression(
                      printer.resolve("column " + row.getLong(4), row.getString(2)).orElse(""),
                      row.getBoolean(3))));
    }
    session.list(
        ATTRIBUTES.formatted(PostgresSql.oids(byOid.keySet())),
        row -> {
          CatalogRelation root = requireNonNull(byOid.get(row.getLong(1)));
          String name = row.getString(3);
          List<@Nullable String> older =
              root.leaves().stream()
                  .map(leaf -> fills.get(leaf.oid() + ":" + name))
                  .distinct()
                  .toList();
          boolean takesOver =
              root.inherited()
                  && root.family()
                      .anyMatch(relation -> merged.contains(relation.oid() + ":" + name));
          lastAttributes.put(root.oid(), row.getInt(2));
          return !row.getBoolean(9)
              && attributes
                  .computeIfAbsent(root.oid(), oid -> new ArrayList<>())
                  .add(
                      new Attribute(
                          row.getInt(2),
                          name,
                          row.getLong(4),
                          row.getInt(5),
                          row.getString(6),
                          types.resolve(row.getLong(4), row.getInt(5), row.getInt(10)),
                          row.getBoolean(7),
                          takesOver || older.stream().anyMatch(Objects::nonNull),
                          older.size() == 1 ? older.get(0) : null,
                          expression(root, name),
                          publication.publishes(root, name),
                          row.getLong(8)));
        });
  }

  /** Where a table has a key, a value that cannot be computed is read instead. */
  private @Nullable String expression(CatalogRelation root, String column) {
    Expression own = expressions.get(root.oid() + ":" + column);
    if (own == null) {
      return null;
    }
    boolean shared =
        root.leaves().stream()
            .allMatch(leaf -> own.equals(expressions.get(leaf.oid() + ":" + column)));
    return shared && (own.allowed() || root.key().isEmpty()) ? own.sql() : "";
  }

  private PublishedTable table(CatalogRelation root) {
    List<PublishedTable.Part> parts = publication.parts(root);
    Set<Long> published = parts.stream().map(PublishedTable.Part::oid).collect(Collectors.toSet());
    List<CatalogRelation> leaves =
        root.leaves().stream().filter(leaf -> published.contains(leaf.oid())).toList();
    List<Attribute> columns = new ArrayList<>(attributes.getOrDefault(root.oid(), List.of()));
    List<String> key =
        new ArrayList<>(
            root.inherited()
                ? InheritanceTree.of(root).key()
                : root.sharedKey(leaves).orElseThrow(() -> UnsupportedTables.differentKeys(root)));
    if (root.inherited() && !key.isEmpty()) {
      columns.add(Attribute.TABLEOID);
      key.add(Attribute.TABLEOID.name());
    }
    return new PublishedTable(
        root.oid(),
        root.name(),
        root.partitioned(),
        columns,
        lastAttributes.getOrDefault(root.oid(), 0),
        key,
        !leaves.isEmpty() && leaves.stream().allMatch(CatalogRelation::hasFullIdentity),
        root.family().map(CatalogRelation::oid).collect(Collectors.toSet()),
        root.relatives(),
        parts,
        leaves.size() == root.leaves().size(),
        version < 11 || (root.partitioned() && publication.viaRoot()));
  }
}
