package io.walhouse.sink.table;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.CatalogPrefetch;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.FsyncSettings;
import io.walhouse.sink.catalog.MergeTuning;
import io.walhouse.sink.catalog.TableLock;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.history.LogVersionBounds;
import io.walhouse.sink.history.StagingTable;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.migrate.MigrationPlanner;
import io.walhouse.sink.migrate.TableRename;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.view.ViewFreezer;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that the sink does to one table except inserts: migrations, backfill events, renames and
 * checks. One thread at a time calls it, after the table's earlier rows are confirmed. Each method
 * can be run again after a failure.
 */
public final class DestinationTable {

  private final ClickHouseClient server;
  private final ClickHouseCatalog catalog;
  private final SourcesTable sourcesTable;
  private final CatalogPrefetch prefetch;
  private final DestinationListener listener;
  private final ClickHouseTableName target;
  private final MergeTuning merges;
  private final ViewFreezer view;
  private final Migrator migrator;
  private final BackfillEvents backfillEvents;
  private final LogVersionBounds versionBounds;
  private final TruncateDetector truncates;

  /**
   * The latest shape of each source that is checked for missed changes. It is used to create the
   * table again if someone drops it.
   */
  private final Map<String, Shape> watched = new ConcurrentHashMap<>();

  private final Set<String> reported = new HashSet<>();
  private final AtomicInteger generation = new AtomicInteger();
  private volatile String stamp = "";
  private volatile boolean log;
  private volatile boolean inKeeper;
  private volatile boolean renamed;
  private final Set<TableName> sourceTables = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Prepared latest;
  private boolean shared;
  private boolean synced;

  private record Prepared(Shape shape, boolean ordered) {}

  public DestinationTable(
      ClickHouseClient server,
      SourcesTable sourcesTable,
      CatalogPrefetch prefetch,
      DestinationListener listener,
      ClickHouseTableName target) {
    this.prefetch = prefetch;
    this.server = server;
    this.sourcesTable = sourcesTable;
    this.listener = listener;
    this.target = target;
    catalog = new ClickHouseCatalog(server);
    merges = new MergeTuning(server, target);
    view = new ViewFreezer(server, target);
    truncates = new TruncateDetector(server);
    backfillEvents =
        new BackfillEvents(
            server, sourcesTable, view, truncates, text -> listener.warn(target, text));
    migrator =
        new Migrator(
            server, sourcesTable, prefetch, target, view, backfillEvents, listener, this::alter);
    versionBounds = new LogVersionBounds(server);
  }

  public LogVersionBounds versionBounds() {
    return versionBounds;
  }

  public ClickHouseTableName target() {
    return target;
  }

  /** Whether the table was a history table when it was last prepared. */
  public boolean isLog() {
    return log;
  }

  /** Whether it had {@link ClickHouseTable.Trait#IN_KEEPER} when it was last prepared. */
  public boolean isInKeeper() {
    return inKeeper;
  }

  /** Whether the table has taken another name, so that there is none of this name now. */
  public boolean isRenamed() {
    return renamed;
  }

  /** The source tables that it was prepared for. */
  public List<String> sourceTables() {
    return sourceTables.stream().map(TableName::toString).sorted().toList();
  }

  /** Rises whenever earlier layouts may have become wrong. */
  public int generation() {
    return generation.get();
  }

  /** The {@link ClickHouseTable#stamp} last seen; empty while no table is in use. */
  public String stamp() {
    return stamp;
  }

  /**
   * Creates or changes the table and its view for a shape. Empty if the table has followed a later
   * shape: this one's records are then a replay, and are not needed.
   *
   * @param begin the change being handled, if that is a BEGIN
   * @param near the shape's columns that need one for the exact text of their near values
   * @param check refuses a layout before any step is taken
   */
  public Optional<TableLayout> prepare(
      Shape shape,
      boolean ordered,
      @Nullable Change begin,
      Set<String> near,
      Consumer<TableLayout> check) {

    Optional<TableLayout> layout =
        begin == null && near.isEmpty()
            ? migrator.ifUpToDate(shape, ordered, stamp.isEmpty())
            : Optional.empty();
    layout.ifPresent(check);
    if (layout.isEmpty()) {
      layout =
          TableLock.holding(
              server,
              target,
              shape.origin(),
              () -> migrator.migrate(shape, ordered, begin, near, check));
    }
    layout.ifPresent(
        fitted -> {
          renamed = false;
          sourceTables.add(shape.origin().table());
          shared = fitted.tableSource().isShared();
          log = fitted.metadata().mode() == TableMode.LOG;
          inKeeper = fitted.table().has(ClickHouseTable.Trait.IN_KEEPER);
          observe(fitted.table().stamp());
          latest = new Prepared(shape, ordered);
          if (!synced) {
            FsyncSettings.ensure(server, fitted.table())
                .ifPresent(text -> listener.warn(target, text));
            warnIfOnOneReplica(fitted.table());
            synced = true;
          }
          if (ordered && !shape.route().scripted()) {
            watched.put(fitted.source(), shape);
            truncates.follow(fitted.tableSource());
            if (begin == null
                && fitted.tableSource().state().history() != SourceState.History.COMPLETE) {
              withTableSource(shape, true, this::checkHistory);
            }
          }
        });
    return layout;
  }

  private void warnIfOnOneReplica(ClickHouseTable table) {
    if (!table.has(ClickHouseTable.Trait.REPLICATED)
        && table.engine().name().endsWith("MergeTree")
        && server.placement(target.database()).isReplicated()) {
      listener.warn(
          target,
          "The table's engine is not replicated, so only this server has its rows. Drop it to have Walhouse create a replicated one.");
    }
  }

  private void alter(DdlChange change) {
    prefetch.end();
    generation.incrementAndGet();
    server.execute(change.sql());
    listener.changed(target, change);
  }

  private void observe(String seen) {
    if (!seen.equals(stamp)) {
      stamp = seen;
      generation.incrementAndGet();
    }
  }

  private void checkHistory(TableSource tableSource) {
    SourceState state = tableSource.state();
    boolean first = state.history() == SourceState.History.UNKNOWN;
    if (first) {
      sourcesTable.save(tableSource.with(state.with(SourceState.History.INCOMPLETE)));
    }
    if (state.history() != SourceState.History.COMPLETE
        && (reported.add(tableSource.source()) || first)) {
      listener.incomplete(target, state.origin(), first);
    }
  }

  /**
   * Checks whether someone else has dropped or altered the table. A shape without a revision is
   * applied again only if the table has no state for its source, since another task may have a
   * newer shape.
   */
  public void inspect() {
    prefetch.end();
    Optional<ClickHouseTable> table = catalog.table(target);
    Set<String> known = table.map(found -> sourcesTable.of(found).keySet()).orElse(Set.of());
    generation.incrementAndGet();
    Map<String, Shape> forgotten = new HashMap<>(watched);
    forgotten
        .entrySet()
        .removeIf(
            source -> known.contains(source.getKey()) && source.getValue().revision() == null);
    watched.keySet().removeAll(forgotten.keySet());
    try {
      forgotten.values().forEach(shape -> prepare(shape, true, null, Set.of(), layout -> {}));
    } catch (ServerUnavailableException e) {
      forgotten.forEach(watched::putIfAbsent);
      throw e;
    }
    if (forgotten.isEmpty() || watched.isEmpty()) {
      observe(table.map(ClickHouseTable::stamp).orElse(""));
    }
  }

  /** Whether this task has made sure of the table's view, and so should notice that it is gone. */
  public boolean expectsView() {
    return latest != null;
  }

  /** Creates the view again. If that is refused, the next change of the table tries once more. */
  public void restoreView() {
    Prepared prepared = latest;
    if (prepared == null) {
      return;
    }
    try {
      withTableSource(
          prepared.shape(),
          prepared.ordered(),
          tableSource ->
              view.refresh(tableSource)
                  .ifPresent(
                      sql ->
                          listener.changed(target, DdlChange.ofView(target.view().table(), sql))));
    } catch (RequestRefusedException e) {
      latest = null;
      throw e;
    }
  }

  /** For the periodic table check. {@code rows} is the number of the table's stored rows. */
  public boolean mayBeEmptied(long rows) {
    return !watched.isEmpty() && truncates.isDue(rows);
  }

  /** Reports a table that someone else has emptied, once the grace period is over. */
  public void checkEmptied(Duration grace) {
    watched
        .values()
        .forEach(
            shape ->
                withTableSource(
                    shape,
                    true,
                    tableSource -> {
                      TableSource marked = tableSource.with(truncates.mark(tableSource));
                      if (!marked.equals(tableSource)) {
                        sourcesTable.save(marked);
                      }
                      truncates.follow(marked);
                      if (truncates.check(marked, grace)) {
                        checkHistory(marked.with(marked.state().doubted()));
                      }
                    }));
  }

  /** For any thread, when another task may take over: the shapes seen here may grow stale. */
  public void forgetShapes() {
    latest = null;
    watched.clear();
    versionBounds.forget();
    truncates.forget();
    generation.incrementAndGet();
  }

  /** Records that changes of a shape's source were lost on the way. */
  public void missed(Shape shape) {
    withTableSource(
        shape, true, tableSource -> checkHistory(tableSource.with(tableSource.state().doubted())));
  }

  public void begin(Change begin) {
    Shape shape = begin.shape();
    locked(
        shape,
        () -> {
          MigrationPlanner planner = migrator.planner(shape, true);
          backfillEvents.checkBegin(planner, begin);
          planner
              .tableSource()
              .filter(tableSource -> !planner.isOutdated())
              .ifPresent(
                  tableSource -> {
                    backfillEvents.begin(tableSource, begin);
                    reported.remove(tableSource.source());
                    listener.begun(target, shape.origin());
                    merges.backfillBegins();
                    if (tableSource.state().history() == SourceState.History.INCOMPLETE) {
                      generation.incrementAndGet();
                    }
                  });
        });
  }

  /** Is called before each insert, with its size. */
  public void expect(long bytes) {
    merges.expect(bytes);
  }

  /** For a TRUNCATE, a SWEEP or an END. */
  public void sweep(Change change, RowVersion version) {
    withTableSource(
        change.shape(),
        change.commit().isOrdered(),
        tableSource -> {
          generation.incrementAndGet();
          backfillEvents.end(tableSource, change, version);
          versionBounds.forget();
          if (change.op() == Op.SWEEP) {
            merges.backfillEnds(tableSource.table());
          }
        });
  }

  /** Does nothing if the table is missing, or has followed a later shape. */
  private void withTableSource(Shape shape, boolean ordered, Consumer<TableSource> action) {
    locked(
        shape,
        () -> {
          MigrationPlanner planner = migrator.planner(shape, ordered);
          planner.tableSource().filter(tableSource -> !planner.isOutdated()).ifPresent(action);
        });
  }

  /** Only a table that another source may be changing is worth the lock. */
  private void locked(Shape shape, Runnable work) {
    if (shared || shape.route().source() != null || server.sharedSources().size() > 1) {
      var unused =
          TableLock.holding(
              server,
              target,
              shape.origin(),
              () -> {
                work.run();
                return true;
              });
    } else {
      work.run();
    }
  }

  /**
   * Renames the table after its source, if it can. The state stays under the old name too, so that
   * a replay does not create that table again.
   */
  public void rename(Shape shape) {
    TableOrigin origin = shape.origin();
    TableName successor = requireNonNull(origin.successor());
    TableRename rename =
        new TableRename(
            server,
            target,
            new ClickHouseTableName(target.database(), successor.defaultDestination()));
    withTableSource(
        shape,
        true,
        tableSource -> {
          if (!rename.isPossible(tableSource, shape)) {
            leave(
                shape,
                origin.table() + " is now called " + successor + ". The table keeps its name.");
            return;
          }
          new StagingTable(server, tableSource).drop();
          sourcesTable.saveFormerly(
              target,
              tableSource.state().with(tableSource.state().progress().at(shape.revision())));
          rename.statements().forEach(this::alter);
          watched.clear();
          observe("");
        });
    if (catalog.entry(target).isEmpty() && catalog.entry(rename.to()).isPresent()) {
      renamed = true;
      rename.repairsOfMaterializedViews().forEach(this::alter);
    }
  }

  public void drop(Shape shape) {
    leave(shape, shape.origin().table() + " was dropped or is no longer published. Its rows stay.");
  }

  private void leave(Shape shape, String notice) {
    watched.values().removeIf(known -> known.origin().table().equals(shape.origin().table()));
    listener.warn(target, notice);
  }
}
