package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the published tables whose updates and deletes Postgres rejects, because their replica
 * identity does not fit the publication. Postgres accepts such a publication, and fails only at the
 * application's write.
 */
record RejectedUpdates(PostgresSession session, String name, Publication publication) {
  private static final String FILTERED_COLUMNS =
      """
      SELECT attname FROM pg_publication_rel r JOIN pg_attribute ON attrelid = prrelid
      WHERE r.oid = %d AND strpos(prqual::text, ':varattno ' || attnum || ' ') > 0
      """;

  /** {@code leaving} are the relations that a start would take out of the publication. */
  List<ActionableException> of(List<CatalogRelation> roots, Set<Long> leaving) {
    List<ActionableException> problems = new ArrayList<>();
    for (CatalogRelation root : roots) {
      if (root.logged() && !leaving.contains(root.oid())) {
        collect(root, root, null, leaving, problems);
      }
    }
    return problems;
  }

  /** {@code top} is the highest partitioned ancestor that the publication includes. */
  private void collect(
      CatalogRelation root,
      CatalogRelation relation,
      @Nullable CatalogRelation top,
      Set<Long> leaving,
      List<ActionableException> problems) {
    CatalogRelation included =
        top == null && publication.includes(relation) && !leaving.contains(relation.oid())
            ? relation
            : top;
    if (relation.partitioned()) {
      relation.children().forEach(child -> collect(root, child, included, leaving, problems));
    } else if (included != null && relation.logged() && !relation.foreign()) {
      problem(root, relation, publication.viaRoot() ? included : relation).ifPresent(problems::add);
    }
  }

  /** The entry of {@code sender} has the row filter and the column list that apply to the leaf. */
  private Optional<ActionableException> problem(
      CatalogRelation root, CatalogRelation leaf, CatalogRelation sender) {
    String what =
        "Postgres rejects the application's updates and deletes on " + leaf.name() + ", because ";
    if (!leaf.isPublishable(session.version())) {
      ActionableException identity =
          new UnsupportedTables(session.version()).noIdentity(root, leaf);
      return Optional.of(
          identity.withCause(
              what + "it is in publication " + name + " and has no usable replica identity."));
    }
    Publication.Listing entry = publication.entries().get(sender.oid());
    if (entry == null) {
      return Optional.empty();
    }
    List<String> filtered =
        entry.filter() == null
            ? List.of()
            : session.list(FILTERED_COLUMNS.formatted(entry.oid()), row -> row.getString(1));
    boolean filterFitsKey = leaf.key().containsAll(filtered);
    if (entry.columns().isEmpty()) {
      return leaf.hasFullIdentity() || filterFitsKey
          ? Optional.empty()
          : Optional.of(
              ActionableException.fixedInPostgres(
                  what
                      + "its row filter in publication "
                      + name
                      + " uses a column outside its replica identity.",
                  "Filter on key columns only, or run:",
                  leaf.identitySql("FULL")));
    }
    if (!filterFitsKey || leaf.key().isEmpty()) {
      return Optional.of(
          new ActionableException(
              what
                  + "it needs REPLICA IDENTITY FULL, which does not go with its column list in publication "
                  + name
                  + ".",
              "Name the columns to leave out in column.exclude.list. Then run: "
                  + String.join(
                      "; ",
                      Stream.concat(
                              Stream.of(leaf.identitySql("FULL")), relist(sender, entry, List.of()))
                          .toList())
                  + ";"));
    }
    List<String> needed =
        Stream.concat(entry.columns().stream(), leaf.key().stream()).distinct().toList();
    String[] statements =
        Stream.concat(
                leaf.hasFullIdentity() ? Stream.of(leaf.identitySql("DEFAULT")) : Stream.empty(),
                needed.size() > entry.columns().size()
                    ? relist(sender, entry, needed)
                    : Stream.empty())
            .toArray(String[]::new);
    return statements.length == 0
        ? Optional.empty()
        : Optional.of(
            ActionableException.fixedInPostgres(
                what
                    + "its column list in publication "
                    + name
                    + " does not cover its replica identity.",
                "Run:",
                statements));
  }

  /** Replaces one entry. SET TABLE would drop all the others. */
  private Stream<String> relist(
      CatalogRelation table, Publication.Listing entry, List<String> columns) {
    return Stream.of(
        PublicationQueries.alter(name, "DROP", table),
        PublicationQueries.alter(name, "ADD", table)
            + (columns.isEmpty() ? "" : " (" + PostgresSql.names(columns) + ")")
            + (entry.filter() == null ? "" : " WHERE (" + entry.filter() + ")"));
  }
}
