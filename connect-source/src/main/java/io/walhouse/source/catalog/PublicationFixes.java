package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresSession;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The fixes of a {@link PublicationDryRun}. The script of each has all that its table needs
 * afterwards too, so that one run of it is enough.
 */
final class PublicationFixes {
  private static final String OWNED =
      """
      SELECT oid FROM pg_class WHERE relkind IN ('r', 'p') AND pg_has_role(relowner, 'USAGE')
        AND NOT EXISTS (SELECT FROM pg_publication WHERE oid = %d AND NOT pg_has_role(pubowner, 'USAGE'))
      """;

  private final PostgresSession session;
  private final CaptureRules rules;
  private final Publication publication;

  /** The tables that this user may add to the publication. */
  private final Set<Long> owned;

  PublicationFixes(PostgresSession session, CaptureRules rules, Publication publication) {
    this.session = session;
    this.rules = rules;
    this.publication = publication;
    owned = Set.copyOf(session.list(OWNED.formatted(publication.oid()), row -> row.getLong(1)));
  }

  /**
   * An owner can add tables only to a publication that exists, so that owner must create it too.
   */
  boolean mayCreate(List<PublicationPlanner.Step> steps, List<PublicationObstacle> obstacles) {
    return rules.managesPublication()
        && session.text("SELECT has_database_privilege(current_database(), 'CREATE')").equals("t")
        && Stream.concat(
                steps.stream().map(PublicationPlanner.Step::table),
                obstacles.stream()
                    .filter(one -> one.problem().script() != null)
                    .flatMap(one -> one.root().leaves().stream()))
            .allMatch(this::mayAlter);
  }

  boolean mayAlter(CatalogRelation table) {
    return rules.managesPublication() && owned.contains(table.oid());
  }

  ActionableException byOwner(PublicationPlanner.Step step) {
    return ActionableException.fixedInPostgres(
        "Table %s must be %s publication %s, and this user does not own both."
            .formatted(
                step.table().name(),
                step.adds() ? "added to" : "dropped from",
                rules.publication()),
        "As their owner, run:",
        step.sql());
  }

  /** A table is published only after the last of its fixes, and only if statements fix them all. */
  void of(
      List<PublicationObstacle> obstacles,
      BiConsumer<PublicationObstacle, ActionableException> found) {
    Map<Long, List<PublicationObstacle>> byTable = new LinkedHashMap<>();
    obstacles.forEach(
        one -> byTable.computeIfAbsent(one.root().oid(), any -> new ArrayList<>()).add(one));
    for (List<PublicationObstacle> all : byTable.values()) {
      PublicationObstacle last = all.get(all.size() - 1);
      if (all.stream().allMatch(one -> one.problem().script() != null)) {
        CatalogRelation root = last.root();
        last.problem()
            .withScript(
                ActionableException.Server.POSTGRES,
                Stream.of(
                        requireNonNull(last.problem().script()).statements(),
                        additions(root, leaf -> !mayAlter(leaf)),
                        grants(root))
                    .flatMap(List::stream)
                    .toArray(String[]::new));
      }
      all.forEach(one -> found.accept(one, one.problem()));
    }
  }

  ActionableException ofEmptyPublication(List<CatalogRelation> wanted) {
    String what =
        "No table would be replicated: publication %s has none that the settings select."
            .formatted(rules.publication());
    String[] statements =
        wanted.stream()
            .filter(
                root ->
                    PublicationPlanner.isDiscovered(root)
                        && new UnsupportedTables(session.version())
                            .of(root, root.leaves())
                            .isEmpty())
            .flatMap(
                root ->
                    Stream.concat(additions(root, leaf -> true).stream(), grants(root).stream()))
            .toArray(String[]::new);
    return statements.length == 0
        ? new ActionableException(
            what, "Create the tables with a primary key, and add them with ALTER PUBLICATION.")
        : ActionableException.fixedInPostgres(
            what, "Add the tables that you want, as its owner. To add all, run:", statements);
  }

  /** A child that must take its parent's row filter is left to the planner. */
  private List<String> additions(CatalogRelation root, Predicate<CatalogRelation> needed) {
    Publication.Listing parent = publication.entries().get(root.oid());
    boolean covered =
        (root.partitioned() && publication.includes(root))
            || (parent != null && parent.filter() != null);
    return root.leaves().stream()
        .filter(leaf -> !covered && !publication.includes(leaf))
        .filter(needed)
        .map(leaf -> PublicationQueries.alter(rules.publication(), "ADD", leaf))
        .toList();
  }

  private List<String> grants(CatalogRelation root) {
    return TableAccess.problems(session, Map.of(root.oid(), column -> true)).stream()
        .flatMap(problem -> requireNonNull(problem.script()).statements().stream())
        .toList();
  }
}
