package io.walhouse.sink.view;

import static io.walhouse.sink.client.ClickHouseSql.literal;

import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.state.TableSource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hides a table from readers while its rows are temporarily wrong. The view reads a clone
 * meanwhile. The clone's parts are hard links, so making it reads no rows.
 */
public final class ViewFreezer {
  private static final Logger LOG = LoggerFactory.getLogger(ViewFreezer.class);

  /** A query holds its parts once it has been analysed, so an older one needs no protection. */
  private static final Duration ANALYSIS = Duration.ofSeconds(1);

  private final ClickHouseClient server;
  private final ClickHouseCatalog catalog;
  private final DdlStatements ddl;
  private final ClickHouseTableName target;
  private final ClickHouseTableName clone;

  public ViewFreezer(ClickHouseClient server, ClickHouseTableName target) {
    this.server = server;
    this.target = target;
    catalog = new ClickHouseCatalog(server);
    ddl = new DdlStatements(server);
    clone =
        new ClickHouseTableName(
            target.database(), "_walhouse_frozen_" + ClickHouseSql.digest(target.table()));
  }

  /** A user's replicated table has a path in Keeper that a clone would share. */
  static boolean canFreeze(ClickHouseTable table) {
    return table.shards() == null
        && table.engine().name().endsWith("MergeTree")
        && (table.isOurs() || !table.has(ClickHouseTable.Trait.REPLICATED));
  }

  /** Has the view go on showing the rows as they are now, unless it is frozen already. */
  public void freeze(TableSource tableSource) {
    Optional<String> view = new CurrentView(tableSource).freezing(clone, ddl);
    if (view.isEmpty()
        || !canFreeze(tableSource.table())
        || catalog
            .entry(target.view())
            .filter(CurrentView::isOurs)
            .filter(entry -> !CurrentView.isFrozen(entry))
            .isEmpty()) {
      return;
    }
    try {
      server.execute(ddl.drop(clone));
      server.execute(
          "CREATE TABLE %s%s AS %s COMMENT %s"
              .formatted(
                  clone.quoted(),
                  ddl.onCluster(clone),
                  target.quoted(),
                  literal("What " + target.view() + " shows while its table changes")));
    } catch (RequestRefusedException e) {
      if (tableSource.table().isOurs() || e.reason() != RequestRefusedException.Reason.PRIVILEGE) {
        throw e;
      }
      LOG.info("Readers of {} will see it change. {}", target.view(), e.what());
      return;
    }
    List<String> partitions =
        server.query("SELECT DISTINCT _partition_id FROM " + target.quoted()).stream()
            .map(row -> "ATTACH PARTITION ID " + literal(row.get(0)) + " FROM " + target.quoted())
            .toList();
    if (!partitions.isEmpty()) {
      server.execute("ALTER TABLE " + clone.quoted() + " " + String.join(", ", partitions));
    }
    server.execute(view.get());
    awaitReaders();
  }

  /**
   * Brings the view up to date, unless it must stay frozen. Returns the statement, if it took one.
   */
  public Optional<String> refresh(TableSource tableSource) {
    Optional<ClickHouseCatalog.Entry> existing = catalog.entry(target.view());
    Optional<String> creation = new CurrentView(tableSource).creation(existing, ddl);
    creation.ifPresent(server::execute);
    if (creation.isPresent() && existing.filter(CurrentView::isFrozen).isPresent()) {
      awaitReaders();
      server.execute(ddl.drop(clone));
    }
    return creation;
  }

  /** Waits for the queries that may have resolved the view before it was replaced. */
  private void awaitReaders() {
    var unused =
        server.awaitRunning(
            "query_kind IN ('Select', 'Insert') AND elapsed < %d AND http_user_agent NOT LIKE 'walhouse/%%'"
                .formatted(ANALYSIS.toSeconds()),
            ANALYSIS);
  }
}
