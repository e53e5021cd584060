package io.walhouse.sink.view;

import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.SourcesTable;
import java.util.List;

/** Finds the views that show a table's earlier rows, for commands outside the sink's process. */
public final class FrozenViews {

  private FrozenViews() {}

  /** The source tables that write to a destination whose view is frozen, by any of its sources. */
  public static List<TableOrigin> sources(ClickHouseClient server) {
    ClickHouseCatalog catalog = new ClickHouseCatalog(server);
    SourcesTable states = new SourcesTable(server);
    return server
        .query(
            "SELECT database, name FROM system.tables WHERE engine = 'View' AND comment = "
                + ClickHouseSql.literal(CurrentView.FROZEN))
        .stream()
        .map(
            view -> new ClickHouseTableName(view.get(0), view.get(1).replaceFirst("_current$", "")))
        .flatMap(name -> catalog.table(name).stream())
        .flatMap(table -> states.of(table).values().stream())
        .map(SourceState::origin)
        .toList();
  }
}
