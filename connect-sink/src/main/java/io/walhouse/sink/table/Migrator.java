package io.walhouse.sink.table;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.CatalogPrefetch;
import io.walhouse.sink.catalog.CatalogRows;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.migrate.Migration;
import io.walhouse.sink.migrate.MigrationPlanner;
import io.walhouse.sink.migrate.MigrationStep;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.sink.view.ViewFreezer;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Fits a table and its view to a shape, by planning and taking steps until none is left.
 *
 * @param statements runs a statement that changes the table
 */
record Migrator(
    ClickHouseClient server,
    SourcesTable sourcesTable,
    CatalogPrefetch prefetch,
    ClickHouseTableName target,
    ViewFreezer view,
    BackfillEvents backfillEvents,
    DestinationListener listener,
    Consumer<DdlChange> statements) {
  private static final int MAX_ROUNDS = 5;

  /**
   * The layout, if the table needs no change for the shape. For the {@code first} shape of a table,
   * a start with many tables uses the prefetched catalog.
   */
  Optional<TableLayout> ifUpToDate(Shape shape, boolean ordered, boolean first) {
    Optional<TableLayout> prefetched =
        first && prefetch.serves()
            ? ifUpToDate(planner(prefetch, shape, ordered))
            : Optional.empty();
    return prefetched.or(() -> ifUpToDate(planner(shape, ordered)));
  }

  private static Optional<TableLayout> ifUpToDate(MigrationPlanner planner) {
    return planner.tableSource().isEmpty() || planner.isOutdated()
        ? Optional.empty()
        : Optional.of(planner.plan()).filter(Migration::isDone).map(Migration::layout);
  }

  Optional<TableLayout> migrate(
      Shape shape,
      boolean ordered,
      @Nullable Change begin,
      Set<String> near,
      Consumer<TableLayout> check) {
    for (int round = 0; round < MAX_ROUNDS; round++) {
      MigrationPlanner planner = planner(shape, ordered);
      if (round == 0 && begin != null) {
        backfillEvents.checkBegin(planner, begin);
      }
      if (round == 0 && planner.isOutdated()) {
        return Optional.empty();
      }
      Migration migration = planner.plan(near);
      TableLayout layout = migration.layout();
      check.accept(layout);
      migration.steps().forEach(step -> take(step, layout.table()));
      if (!migration.altersTable()) {
        if (migration.view().isPresent()) {
          prefetch.end();
          view.refresh(layout.tableSource())
              .ifPresent(
                  sql -> listener.changed(target, DdlChange.ofView(target.view().table(), sql)));
        }
        return Optional.of(layout);
      }
    }
    throw new ActionableException(
        "After several migrations, %s still does not match the columns of %s."
            .formatted(target, shape.origin().table()),
        "Spell the mapper's types as system.columns does, and let nothing else alter the table.");
  }

  MigrationPlanner planner(Shape shape, boolean ordered) {
    return planner(CatalogRows.of(server), shape, ordered);
  }

  private MigrationPlanner planner(CatalogRows rows, Shape shape, boolean ordered) {
    return new MigrationPlanner(server, rows, sourcesTable, target, shape, ordered);
  }

  private void take(MigrationStep step, ClickHouseTable planned) {
    prefetch.end();
    if (step instanceof MigrationStep.Alter alter) {
      statements.accept(alter.change());
    } else if (step instanceof MigrationStep.Warn warn) {
      listener.warn(target, warn.text());
    } else if (step instanceof MigrationStep.Freeze freeze) {
      view.freeze(freeze.tableSource());
    } else if (step instanceof MigrationStep.AwaitInserts) {
      server.awaitInserts(target.quoted());
    } else if (step instanceof MigrationStep.Remember remember) {
      String id =
          remember.table().equals(target) && !planned.id().isEmpty()
              ? planned.id()
              : new ClickHouseCatalog(server).entry(remember.table()).orElseThrow().id();
      sourcesTable.save(id, remember.source(), remember.state());
    }
  }
}
