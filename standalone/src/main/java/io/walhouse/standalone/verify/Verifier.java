package io.walhouse.standalone.verify;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.sink.SinkDryRun;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.migrate.MigrationPreview;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.PublicationDryRun;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.StaleCatalogException;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.TableFingerprint;
import io.walhouse.standalone.check.Deployment;
import io.walhouse.standalone.cli.ProgressBar;
import io.walhouse.transforms.Mapper;
import io.walhouse.transforms.RemapExpression;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Compares tables with their destinations, and repairs them on request. One table's trouble does
 * not stop the others.
 */
public final class Verifier implements AutoCloseable {

  /** A second repair mends what a concurrent write made of the first. */
  private static final int FRUITLESS_REPAIRS = 2;

  private final Deployment deployment;
  private final boolean repair;
  private final Duration patience;
  private final ProgressBar bar;
  private final List<VerifyOutcome> outcomes = new ArrayList<>();
  private final BlockingReadCanceller canceller;
  private final TableReader reader;
  private PostgresSession session;
  private boolean allYears;
  private long done;
  private long total;

  public Verifier(Deployment deployment, boolean repair, Duration patience, ProgressBar bar) {
    this.deployment = deployment;
    this.repair = repair;
    this.patience = patience;
    this.bar = bar;
    session = open();
    canceller = new BlockingReadCanceller(deployment.settings().sessions());
    reader = new TableReader(deployment.settings().sessions(), canceller);
  }

  /** Without names, every replicated table. */
  public List<VerifyOutcome> run(List<String> names) throws InterruptedException {
    ReplicationState state = deployment.offset().state();
    if (state.tables().isEmpty()) {
      throw new ActionableException(
          "This pipeline has not replicated any table yet.",
          "Start it with `walhouse run`, or give --connect if it runs in Kafka Connect.");
    }
    List<Long> oids =
        names.isEmpty()
            ? state.tables().keySet().stream()
                .sorted(Comparator.comparing(oid -> state.table(oid).name().toString()))
                .toList()
            : names.stream().map(state::named).distinct().toList();
    CatalogWatcher.Reading reading =
        PublicationDryRun.of(session, deployment.settings().rules(), state.firstNames()).reading();
    Map<Long, PublishedTable> tables = new HashMap<>();
    reading.tables().forEach(table -> tables.put(table.oid(), table));
    allYears = TimeComparisonFormat.spansAllYears(deployment.clickHouse());
    total = estimate(oids.stream().map(tables::get).filter(Objects::nonNull).toList());
    for (long oid : oids) {
      TableName name = state.table(oid).name();
      attempt(
          name,
          null,
          () -> {
            PublishedTable table = tables.get(oid);
            if (table == null) {
              throw new ActionableException(
                  name + " is replicated, but these settings do not lead to it.",
                  "Give the settings and the mapper that the pipeline runs with.");
            }
            verify(
                new CapturedTable(
                    table, reading.aliases().get(oid), deployment.settings().rules()));
          });
    }
    bar.show(done, done, true);
    return outcomes;
  }

  private void verify(CapturedTable captured) throws InterruptedException {
    ReplicationState state = deployment.offset().state();
    CatchUpWaiter.requireNoCopy(state, captured);
    TableName name = captured.table().name();
    TableFingerprint running = state.table(captured.table().oid());
    if (!running.mapping().equals(captured.fingerprint().mapping())
        || !running.columnRules().equals(captured.fingerprint().columnRules())) {
      throw new ActionableException(
          "The pipeline maps or masks " + name + " differently than these settings do.",
          "Give the settings and the mapper that it runs with, or restart it with these.");
    }
    List<RowMapping> mappings = mappings(captured);
    if (mappings.isEmpty()) {
      outcomes.add(VerifyOutcome.withoutRows(name));
    }
    for (RowMapping mapping : mappings) {
      attempt(
          name,
          ClickHouseTableName.of(mapping.shape(), deployment.clickHouse().database()).toString(),
          () -> outcomes.add(verify(pair(captured, mapping))));
    }
  }

  private List<RowMapping> mappings(CapturedTable captured) {
    Mapper mapper = deployment.mapper();
    CaptureRules rules = deployment.settings().rules();
    if (mapper == null) {
      return List.of(ColumnMapping.unmapped(captured, rules));
    }
    List<Shape> shapes = mapper.map(captured.shape());
    List<List<RemapExpression>> expressions = mapper.expressions(captured.shape());
    List<RowMapping> mappings = new ArrayList<>();
    for (int i = 0; i < shapes.size(); i++) {
      if (!shapes.get(i).route().scripted()) {
        mappings.add(new ColumnMapping(captured, rules, shapes.get(i), expressions.get(i)));
      }
    }
    if (mappings.size() < shapes.size()) {
      List<ScriptMapping> scripted =
          ScriptMapping.discover(new PostgresRowReader(reader, captured), mapper);
      mappings.addAll(scripted);
      shapes.stream()
          .filter(shape -> shape.route().scripted())
          .forEach(script -> reportAbandoned(script, scripted));
    }
    return mappings;
  }

  /** Without a row from the script, its columns and key in a destination are not known. */
  private void reportAbandoned(Shape script, List<ScriptMapping> found) {
    ClickHouseClient server = deployment.clickHouse();
    Set<ClickHouseTableName> targets = new HashSet<>(new SourcesTable(server).scripted(script));
    found.forEach(
        mapping -> targets.remove(ClickHouseTableName.of(mapping.shape(), server.database())));
    targets.forEach(
        target ->
            outcomes.add(
                VerifyOutcome.unknown(
                    script.origin().table(),
                    target.toString(),
                    "The script has written here, but gives no row for it now, so it was not compared.")));
  }

  private TablePair pair(CapturedTable captured, RowMapping mapping) {
    MigrationPreview preview = SinkDryRun.preview(deployment.clickHouse(), mapping.shape());
    TableLayout layout = preview.layout();
    if (preview.altersTable()) {
      throw new ActionableException(
          layout.table().name()
              + (layout.table().id().isEmpty()
                  ? " does not exist."
                  : " has not followed a change of its source yet."),
          "Let the pipeline run, and verify again.");
    }
    return new TablePair(
        new PostgresRowReader(reader, captured),
        mapping,
        deployment.clickHouse(),
        layout,
        allYears);
  }

  private VerifyOutcome verify(TablePair pair) throws InterruptedException {
    CatchUpWaiter stream = new CatchUpWaiter(deployment, session, patience);
    TableComparison found = new TableComparison(pair, stream).ofAll(this::advance);
    TableComparison left = found;
    boolean cutShort = found.isCutShort();
    for (int fruitless = 0;
        repair && !left.repairable().isEmpty() && fruitless < FRUITLESS_REPAIRS; ) {
      try {
        new RowRepair(pair, stream).run(left.repairable(), cutShort && !left.hasMergedKeys());
      } catch (ActionableException e) {
        return VerifyOutcome.of(
            pair, found, VerifyOutcome.Status.DIFFERENT, "Not repaired: " + e.getMessage());
      }
      Set<String> before = left.repairable().stream().map(Difference::key).collect(toSet());
      left =
          cutShort || !pair.hasKey()
              ? new TableComparison(pair, stream).ofAll(this::advance)
              : new TableComparison(pair, stream).ofKeys(left.differences());
      cutShort = left.isCutShort();
      fruitless +=
          left.differences().stream().map(Difference::key).anyMatch(before::contains) ? 1 : 0;
    }
    if (left.hasMergedKeys()) {
      return VerifyOutcome.of(
          pair,
          found,
          VerifyOutcome.Status.DIFFERENT,
          "Several keys of Postgres are one key in ClickHouse, so their rows replace one another, and a copy cannot help. Give the key's columns a type that tells the values apart, such as String under \"types\" in the mapper, or a mask that does.");
    }
    if (!left.differences().isEmpty()) {
      return VerifyOutcome.of(
          pair,
          found,
          VerifyOutcome.Status.DIFFERENT,
          repair
              ? left.differences().size()
                  + " rows still differ after a repair. Look for dead letters or another writer; else report a bug, with the columns' types."
              : null);
    }
    int unsettled = found.unsettled() + (left == found ? 0 : left.unsettled());
    if (unsettled > 0) {
      return VerifyOutcome.of(
          pair,
          found,
          VerifyOutcome.Status.UNKNOWN,
          unsettled
              + " rows kept changing and were never seen equal. Raise --timeout, or verify at a quieter time.");
    }
    return VerifyOutcome.of(
        pair,
        found,
        left == found ? VerifyOutcome.Status.EQUAL : VerifyOutcome.Status.REPAIRED,
        null);
  }

  private interface Step {
    void run() throws InterruptedException;
  }

  private void attempt(TableName table, @Nullable String destination, Step step)
      throws InterruptedException {
    try {
      step.run();
    } catch (ActionableException
        | PostgresException
        | ServerUnavailableException
        | StaleCatalogException
        | LockConflictException e) {
      String error =
          String.valueOf(
              (e instanceof PostgresException postgres ? postgres.toProblem("reading " + table) : e)
                  .getMessage());
      outcomes.add(VerifyOutcome.unknown(table, destination, error));
      // It may be in the middle of a transaction, or of a query.
      session.abort();
      session = open();
    }
  }

  private void advance(long rows) {
    done += rows;
    bar.show(done, Math.max(done, total), false);
  }

  private long estimate(List<PublishedTable> tables) {
    List<Long> parts =
        tables.stream()
            .flatMap(table -> table.parts().stream())
            .map(PublishedTable.Part::oid)
            .toList();
    return Long.parseLong(
        session.text(
            "SELECT coalesce(sum(greatest(reltuples::int8, 0)), 0) FROM pg_class WHERE oid = ANY ("
                + PostgresSql.oids(parts)
                + ")"));
  }

  private PostgresSession open() {
    return deployment.settings().sessions().open(Duration.ofMinutes(10));
  }

  @Override
  public void close() {
    reader.close();
    canceller.close();
    session.abort();
  }
}
