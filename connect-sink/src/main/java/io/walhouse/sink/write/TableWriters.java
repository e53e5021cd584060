package io.walhouse.sink.write;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.CatalogPrefetch;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.sink.table.DestinationTable;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/**
 * Holds one {@link TableWriter} for each destination, and checks regularly whether someone else has
 * changed their tables.
 */
final class TableWriters {
  private static final long TABLE_CHECK_MILLIS = 3000;

  private final ClickHouseClient server;
  private final SourcesTable sourcesTable;
  private final CatalogPrefetch prefetch;
  private final SenderPool senders;
  private final FlushPolicy flushPolicy;
  private final StatusReporter reporter;
  private final BiConsumer<Shape, ClickHouseTableName> admission;

  /**
   * For a host that cannot start a backfill: whoever emptied a table is likely to start one soon.
   */
  private final Duration emptiedGrace;

  private final Map<ClickHouseTableName, TableWriter> byTable = new ConcurrentHashMap<>();

  TableWriters(
      ClickHouseClient server,
      SenderPool senders,
      FlushPolicy flushPolicy,
      StatusReporter reporter,
      HostCapabilities host,
      BiConsumer<Shape, ClickHouseTableName> admission) {
    this.admission = admission;
    this.server = server;
    this.senders = senders;
    this.flushPolicy = flushPolicy;
    this.reporter = reporter;
    emptiedGrace = host.backfills() == null ? Duration.ofMinutes(1) : Duration.ZERO;
    sourcesTable = new SourcesTable(server);
    prefetch = new CatalogPrefetch(server);
    scheduleTableCheck();
  }

  TableWriter of(ClickHouseTableName target) {
    return byTable.computeIfAbsent(
        target,
        any ->
            new TableWriter(
                new DestinationTable(server, sourcesTable, prefetch, reporter, target),
                senders,
                flushPolicy,
                reporter,
                admission));
  }

  TableWriter of(Shape shape) {
    return of(nameOf(shape));
  }

  ClickHouseTableName nameOf(Shape shape) {
    return ClickHouseTableName.of(shape, server.database());
  }

  /** A name for work that concerns no single table. */
  static ClickHouseTableName everything(ClickHouseClient server) {
    return new ClickHouseTableName(server.database(), "");
  }

  /** The table writer in which to find out where a script has written. */
  TableWriter forLookups() {
    return of(everything(server));
  }

  List<TableWriter> scripted(Shape shape) {
    return sourcesTable.scripted(shape).stream().map(this::of).toList();
  }

  void flush() {
    byTable.values().forEach(TableWriter::flush);
  }

  void expectTables() {
    prefetch.restart();
  }

  void forgetShapes() {
    byTable.values().forEach(writer -> writer.destination().forgetShapes());
  }

  boolean areSettled() {
    return byTable.values().stream().allMatch(TableWriter::isSettled);
  }

  List<SinkStatus.Written> written() {
    return byTable.entrySet().stream()
        .filter(entry -> !entry.getKey().table().isEmpty())
        .filter(entry -> !entry.getValue().destination().isRenamed())
        .sorted(Comparator.comparing(entry -> entry.getKey().toString()))
        .map(entry -> entry.getValue().counters().snapshot(entry.getValue().destination()))
        .toList();
  }

  private void scheduleTableCheck() {
    var unused = senders.schedule(this::checkTables, TABLE_CHECK_MILLIS);
  }

  /**
   * Finds tables that were dropped, altered or emptied, and views that were dropped. An insert does
   * not notice a table that was dropped and created again, and an idle table has no inserts.
   */
  private void checkTables() {
    ClickHouseTableName all = everything(server);
    try {
      Set<String> databases =
          byTable.keySet().stream().map(ClickHouseTableName::database).collect(toSet());
      Map<ClickHouseTableName, ClickHouseCatalog.Summary> tables =
          databases.isEmpty() ? Map.of() : new ClickHouseCatalog(server).summaries(databases);
      byTable.forEach(
          (target, writer) -> {
            DestinationTable destination = writer.destination();
            ClickHouseCatalog.Summary table = tables.get(target);
            if (destination.stamp().isEmpty() || writer.isPreparing()) {
              return;
            }
            if (table == null || !table.stamp().equals(destination.stamp())) {
              writer.prepare(destination::inspect, null, null);
            } else if (destination.expectsView() && !tables.containsKey(target.view())) {
              writer.prepare(destination::restoreView, null, null);
            } else if (destination.mayBeEmptied(table.rows())) {
              writer.prepare(() -> destination.checkEmptied(emptiedGrace), null, null);
            }
          });
      reporter.succeeded(all);
    } catch (ServerUnavailableException e) {
      reporter.retrying(all, e);
    }
    scheduleTableCheck();
  }
}
