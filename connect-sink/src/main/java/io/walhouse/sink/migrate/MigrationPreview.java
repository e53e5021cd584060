package io.walhouse.sink.migrate;

import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.CatalogRows;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.SourcesTable;
import java.util.ArrayList;
import java.util.List;

/**
 * What the sink would do with a shape now.
 *
 * @param statements the DDL, in order; empty when table and view are up to date
 * @param layout where the rows lie once that has run
 */
public record MigrationPreview(
    List<String> statements, List<String> warnings, TableLayout layout, boolean altersTable) {

  static MigrationPreview of(Migration migration) {
    List<String> statements = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    for (MigrationStep step : migration.steps()) {
      if (step instanceof MigrationStep.Alter alter) {
        statements.add(alter.sql());
      } else if (step instanceof MigrationStep.Warn warn) {
        warnings.add(warn.text());
      }
    }
    migration.view().ifPresent(statements::add);
    return new MigrationPreview(
        List.copyOf(statements),
        List.copyOf(warnings),
        migration.layout(),
        migration.altersTable());
  }

  /** Changes nothing. {@code ordered} says that the shape is from Walhouse's own source. */
  public static MigrationPreview of(ClickHouseClient server, Shape shape, boolean ordered) {
    return of(
        new MigrationPlanner(
                server,
                CatalogRows.of(server),
                new SourcesTable(server),
                ClickHouseTableName.of(shape, server.database()),
                shape,
                ordered)
            .plan());
  }
}
