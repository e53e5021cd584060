package io.walhouse.sink.table;

import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
import java.util.ArrayList;
import java.util.List;

/**
 * What the sink would do with a shape now.
 *
 * @param statements the DDL, in order; empty when table and view are up to date
 * @param layout where the rows lie once that has run
 */
public record Preview(
    List<String> statements, List<String> warnings, Layout layout, boolean altersTable) {

  static Preview of(Migration migration) {
    List<String> statements = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    for (Step step : migration.steps()) {
      if (step instanceof Step.Alter alter) {
        statements.add(alter.sql());
      } else if (step instanceof Step.Warn warn) {
        warnings.add(warn.text());
      }
    }
    migration.view().ifPresent(statements::add);
    return new Preview(
        List.copyOf(statements),
        List.copyOf(warnings),
        migration.layout(),
        migration.altersTable());
  }

  /** Changes nothing. {@code ordered} says that the shape is from Walhouse's own source. */
  public static Preview of(ClickHouse server, Shape shape, boolean ordered) {
    return of(
        new Planner(
                server,
                Rows.of(server),
                new States(server),
                Target.of(shape, server.database()),
                shape,
                ordered)
            .plan());
  }
}
