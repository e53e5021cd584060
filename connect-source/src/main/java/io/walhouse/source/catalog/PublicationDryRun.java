package io.walhouse.source.catalog;

import static java.util.stream.Collectors.toSet;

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
 * @param problems what would hold a table, stop the pipeline or harm the application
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
    Expressions expressions = Expressions.waitingForLocks();
    Optional<Publication> found =
        PublicationQueries.read(session, rules.publication(), expressions);
    Publication publication = found.orElseGet(Publication::empty);
    TableInventory inventory =
        new TableInventory(
            CatalogRelationLoader.roots(session, publication),
            rules,
            publication,
            new CatalogWatcher.Remembered(firstNames, firstNames.keySet(), Map.of()));
    List<PublicationPlanner.Step> steps = new ArrayList<>();
    PublicationPlanner planner =
        new PublicationPlanner(rules, publication, session.version(), steps::add);
    inventory.publishWith(planner);
    Publication planned =
        publication.with(
            steps.stream()
                .filter(PublicationPlanner.Step::adds)
                .map(PublicationPlanner.Step::table)
                .toList());
    List<CatalogRelation> roots = inventory.wantedIn(planned);

    PublicationFixes fixes = new PublicationFixes(session, rules, publication);
    List<ActionableException> obstacles = new ArrayList<>();
    List<ActionableException> problems = new ArrayList<>();
    List<String> statements = new ArrayList<>();
    if (found.isEmpty()) {
      List<String> creation = PublicationQueries.creation(session, rules.publication());
      if (fixes.mayCreate(steps, planner.obstacles())) {
        statements.addAll(creation);
      } else {
        problems.add(
            ActionableException.fixedInPostgres(
                "Publication "
                    + rules.publication()
                    + " does not exist, and Walhouse may not create it or add the tables.",
                "As the tables' owner, run:",
                creation.toArray(String[]::new)));
      }
    }
    for (PublicationPlanner.Step step : steps) {
      if (fixes.mayAlter(step.table())) {
        statements.add(step.sql());
      } else {
        (step.adds() ? problems : obstacles).add(fixes.byOwner(step));
      }
    }
    // Without any table, what keeps one out is more than a warning.
    fixes.of(
        planner.obstacles(),
        (obstacle, error) ->
            (obstacle.holds() || roots.isEmpty() ? problems : obstacles).add(error));
    if (roots.isEmpty()
        && planner.obstacles().isEmpty()
        && !(publication.ours() && rules.takesOtherTables())) {
      problems.add(fixes.ofEmptyPublication(inventory.wanted()));
    }
    Set<Long> dropped =
        steps.stream()
            .filter(step -> !step.adds())
            .map(step -> step.table().oid())
            .collect(toSet());
    problems.addAll(
        new RejectedUpdates(session, rules.publication(), publication)
            .of(inventory.all(), dropped));
    List<PublishedTable> tables =
        PublishedTableLoader.read(
            session, planned, roots, expressions, problem -> problems.add(problem.error()));
    return new PublicationDryRun(
        inventory.reading(tables, planner, CatalogWatcher.Problems.NONE, expressions),
        statements,
        obstacles,
        problems);
  }
}
