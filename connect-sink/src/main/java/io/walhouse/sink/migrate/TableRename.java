package io.walhouse.sink.migrate;

import static io.walhouse.sink.client.ClickHouseSql.quote;

import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.types.TypeExpression;
import io.walhouse.sink.view.CurrentView;
import java.util.ArrayList;
import java.util.List;

/** Gives a table the new name of its source, and keeps the materialized views that read it. */
public record TableRename(
    ClickHouseClient server, ClickHouseTableName from, ClickHouseTableName to) {

  /** Whether the table is ours, has the name that this source gave it, and can have the new one. */
  public boolean isPossible(TableSource tableSource, Shape shape) {
    ClickHouseCatalog catalog = new ClickHouseCatalog(server);
    return shape.route().table() == null
        && tableSource.table().isOurs()
        && tableSource.table().shards() == null
        && !tableSource.isFrozen()
        && tableSource.others().isEmpty()
        && tableSource.state().origin().id() == shape.origin().id()
        && catalog.entry(to).isEmpty()
        && catalog.entry(to.view()).isEmpty();
  }

  /** The view is created again with the first event under the new name. */
  public List<DdlChange> statements() {
    DdlStatements ddl = new DdlStatements(server);
    boolean hasView =
        new ClickHouseCatalog(server).entry(from.view()).filter(CurrentView::isOurs).isPresent();
    String summary = "Rename the table to " + to.table() + ".";
    DdlChange rename = DdlChange.Kind.RENAME_TABLE.of(summary, ddl.rename(from, to));
    return hasView
        ? List.of(DdlChange.Kind.DROP_TABLE.of(summary, ddl.drop(from.view())), rename)
        : List.of(rename);
  }

  /**
   * For after the rename: ClickHouse leaves the old name in their queries, and feeds them no more.
   */
  public List<DdlChange> repairsOfMaterializedViews() {
    List<DdlChange> statements = new ArrayList<>();
    for (List<String> view :
        server.query(
            "SELECT database, name, as_select FROM system.tables WHERE engine = 'MaterializedView'")) {
      String select = withNewName(view.get(2));
      if (!select.equals(view.get(2))) {
        statements.add(
            DdlChange.Kind.ALTER_TABLE.of(
                "Point the materialized view " + view.get(1) + " at the new name.",
                "ALTER TABLE "
                    + quote(view.get(0), view.get(1))
                    + server.placement(view.get(0)).onCluster()
                    + " MODIFY QUERY "
                    + select));
      }
    }
    return statements;
  }

  /**
   * ClickHouse stores a query with each table's database. The old name stays as an alias for the
   * columns.
   */
  private String withNewName(String select) {
    List<String> tokens = TypeExpression.tokens(select);
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < tokens.size(); i++) {
      if (!names(tokens, i, from.database())
          || !names(tokens, i + 1, ".")
          || !names(tokens, i + 2, from.table())) {
        text.append(tokens.get(i));
        continue;
      }
      i += 2;
      boolean needsAlias = !names(tokens, i + 1, ".") && !names(tokens, i + 2, "AS");
      text.append(to.quoted()).append(needsAlias ? " AS " + quote(from.table()) : "");
    }
    return text.toString();
  }

  private static boolean names(List<String> tokens, int at, String name) {
    return at < tokens.size()
        && !tokens.get(at).startsWith("'")
        && ClickHouseSql.unquote(tokens.get(at)).equals(name);
  }
}
