package io.walhouse.sink.migrate;

import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.CatalogRows;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.SourcesTable;
import java.util.ArrayList;
import java.util.List;

/**
 * What the sink would do with a shape now.
 *
 * @param changes the DDL, in order; empty when table and view are up to date
 * @param layout where the rows lie once that has run
 */
public record MigrationPreview(
    List<DdlChange> changes, List<String> warnings, TableLayout layout, boolean altersTable) {

  public List<String> statements() {
    return changes.stream().map(DdlChange::sql).toList();
  }

  static MigrationPreview of(Migration migration) {
    List<DdlChange> changes = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    for (MigrationStep step : migration.steps()) {
      if (step instanceof MigrationStep.Alter alter) {
        changes.add(alter.change());
      } else if (step instanceof MigrationStep.Warn warn) {
        warnings.add(warn.text());
      }
    }
    String view = migration.layout().table().name().view().table();
    migration.view().ifPresent(sql -> changes.add(DdlChange.ofView(view, sql)));
    return new MigrationPreview(
        List.copyOf(changes), List.copyOf(warnings), migration.layout(), migration.altersTable());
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
