package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a start would do to the publication and find in the catalog. Changes nothing.
 *
 * @param reading the tables as they would be once the statements have run
 * @param obstacles why some wanted tables would not be published
 * @param problems what would stop the pipeline in any case
 */
public record PublicationDryRun(
    CatalogWatcher.Reading reading,
    List<String> statements,
    List<ActionableException> obstacles,
    List<ActionableException> problems) {

  public static PublicationDryRun of(
      PostgresSession session, CaptureRules rules, Map<Long, TableName> firstNames) {
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    try {
      return read(session, rules, firstNames);
    } finally {
      session.execute("ROLLBACK");
    }
  }

  private static PublicationDryRun read(
      PostgresSession session, CaptureRules rules, Map<Long, TableName> firstNames) {
    Optional<Publication> found = PublicationQueries.read(session, rules.publication());
    Publication publication = found.orElseGet(Publication::empty);
    TableInventory inventory =
        new TableInventory(
            CatalogRelationLoader.roots(session, publication), rules, publication, firstNames);
    List<PublicationPlanner.Step> steps = new ArrayList<>();
    PublicationPlanner planner =
        new PublicationPlanner(rules, publication, session.version(), steps::add);
    inventory.publishWith(planner);
    List<ActionableException> obstacles = new ArrayList<>();
    List<ActionableException> problems = new ArrayList<>();
    planner.obstacles().forEach(one -> (one.stops() ? problems : obstacles).add(one.problem()));
    List<String> statements = new ArrayList<>();
    if (found.isEmpty()) {
      List<String> creation = PublicationQueries.creation(session, rules.publication());
      if (rules.managesPublication() && mayCreate(session)) {
        statements.addAll(creation);
      } else {
        problems.add(
            ActionableException.fixedInPostgres(
                "Publication "
                    + rules.publication()
                    + " does not exist, and Walhouse may not create it.",
                "As the tables' owner, run:",
                creation.toArray(String[]::new)));
      }
    }
    Set<Long> owned = owned(session, publication);
    for (PublicationPlanner.Step step : steps) {
      if (owned.contains(step.table().oid())) {
        statements.add(step.sql());
      } else {
        (step.adds() ? problems : obstacles)
            .add(
                ActionableException.fixedInPostgres(
                    "Table %s must be %s publication %s, and this user does not own both."
                        .formatted(
                            step.table().name(),
                            step.adds() ? "added to" : "dropped from",
                            rules.publication()),
                    "As their owner, run:",
                    step.sql()));
      }
    }

    Publication planned =
        publication.with(
            steps.stream()
                .filter(PublicationPlanner.Step::adds)
                .map(PublicationPlanner.Step::table)
                .toList());
    List<PublishedTable> tables = tables(session, planned, inventory.wantedIn(planned), problems);
    return new PublicationDryRun(
        inventory.reading(tables, planner), statements, obstacles, problems);
  }

  /** One table's problem must not hide the other tables. */
  private static List<PublishedTable> tables(
      PostgresSession session,
      Publication publication,
      List<CatalogRelation> roots,
      List<ActionableException> problems) {
    try {
      return PublishedTableLoader.read(session, publication, roots);
    } catch (ActionableException e) {
      if (roots.size() < 2) {
        problems.add(e);
        return List.of();
      }
      return roots.stream()
          .flatMap(root -> tables(session, publication, List.of(root), problems).stream())
          .toList();
    }
  }

  private static boolean mayCreate(PostgresSession session) {
    return session.text("SELECT has_database_privilege(current_database(), 'CREATE')").equals("t");
  }

  /** The tables that this user may add to the publication. */
  private static Set<Long> owned(PostgresSession session, Publication publication) {
    String sql =
        """
        SELECT oid FROM pg_class WHERE relkind IN ('r', 'p') AND pg_has_role(relowner, 'USAGE')
          AND NOT EXISTS (SELECT FROM pg_publication WHERE oid = %d AND NOT pg_has_role(pubowner, 'USAGE'))
        """;
    return Set.copyOf(session.list(sql.formatted(publication.oid()), row -> row.getLong(1)));
  }
}
