package io.walhouse.diagnostics.verify;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.sink.SinkDryRun;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.migrate.MigrationPreview;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.sink.types.DateRange;
import io.walhouse.source.PostgresFailures;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableReport;
import io.walhouse.source.reader.SourceDatabase;
import io.walhouse.source.reader.SourceTable;
import io.walhouse.transforms.Mapper;
import io.walhouse.transforms.RemapExpression;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Compares tables with their destinations, and repairs them on request. One table's trouble does
 * not stop the others.
 */
public final class Verifier implements AutoCloseable {

  /** A concurrent write can undo a repair, so it is tried a second time. */
  private static final int MAX_FAILED_REPAIRS = 2;

  private final VerifiedPipeline pipeline;
  private final boolean repair;
  private final Duration timeout;
  private final VerifyProgress progress;
  private final List<VerifyOutcome> outcomes = new ArrayList<>();
  private final SourceDatabase postgres;
  private long done;
  private long total;

  public Verifier(
      VerifiedPipeline pipeline, boolean repair, Duration timeout, VerifyProgress progress) {
    this.pipeline = pipeline;
    this.repair = repair;
    this.timeout = timeout;
    this.progress = progress;
    postgres = new SourceDatabase(new SourceConfig(pipeline.sourceSettings()));
  }

  /** Without names, every replicated table. */
  public List<VerifyOutcome> run(List<String> names) throws InterruptedException {
    StateReport state = pipeline.offset().state();
    if (state.tables().isEmpty()) {
      throw new ActionableException(
          "This pipeline has not replicated any table yet.",
          "Start it with `walhouse run`, or give --connect if it runs in Kafka Connect.");
    }
    List<TableReport> chosen =
        names.isEmpty()
            ? state.tables().stream().sorted(comparing(table -> table.name().toString())).toList()
            : names.stream().map(state::named).distinct().toList();
    SourceDatabase.Tables tables = postgres.readTables(state);
    DateRange dates = DateRange.of(pipeline.clickHouse());
    List<TableHold> holds = pipeline.holds();
    total = tables.estimateRows(chosen.stream().map(TableReport::oid).toList());
    for (TableReport table : chosen) {
      attempt(
          table.name(),
          null,
          () -> {
            requireNoHold(table, holds);
            verify(tables.get(table.oid()).orElseThrow(() -> notSelected(table)), dates);
          });
    }
    if (names.isEmpty()) {
      state.left().forEach(table -> outcomes.add(VerifyOutcome.left(table)));
    }
    progress.show(done, done, true);
    return outcomes;
  }

  private static void requireNoHold(TableReport table, List<TableHold> holds) {
    for (TableHold hold : holds) {
      if (hold.table().equals(table.name()) || hold.table().equals(table.firstName())) {
        throw hold.toError();
      }
    }
  }

  private static ActionableException notSelected(TableReport table) {
    return new ActionableException(
        table.name() + " is replicated, but these settings do not lead to it.",
        "Give the settings and the mapper that the pipeline runs with.");
  }

  private void verify(SourceTable table, DateRange dates) throws InterruptedException {
    StateReport state = pipeline.offset().state();
    CatchUpWaiter.requireNoBackfill(state, table);
    TableName name = table.name();
    TableReport running =
        state
            .table(table.oid())
            .orElseThrow(
                () -> new ActionableException(name + " is no longer replicated.", "Verify again."));
    if (!running.rulesDigest().equals(table.report().rulesDigest())) {
      throw new ActionableException(
          "The pipeline maps or masks " + name + " differently than these settings do.",
          "Give the settings and the mapper that it runs with, or restart it with these.");
    }
    List<RowMapping> mappings = mappings(table);
    if (mappings.isEmpty()) {
      outcomes.add(VerifyOutcome.withoutRows(name));
    }
    for (RowMapping mapping : mappings) {
      attempt(
          name,
          ClickHouseTableName.of(mapping.shape(), pipeline.clickHouse().database()).toString(),
          () -> outcomes.add(verify(table, mapping, dates)));
    }
  }

  private List<RowMapping> mappings(SourceTable table) {
    Mapper mapper = pipeline.mapper();

    if (mapper == null) {
      return List.of(ColumnMapping.unmapped(table));
    }
    List<Shape> shapes = mapper.map(table.shape());
    List<List<RemapExpression>> expressions = mapper.expressions(table.shape());
    List<RowMapping> mappings = new ArrayList<>();
    for (int i = 0; i < shapes.size(); i++) {
      if (!shapes.get(i).route().scripted()) {
        mappings.add(new ColumnMapping(table, shapes.get(i), expressions.get(i)));
      }
    }
    if (mappings.size() < shapes.size()) {
      List<ScriptMapping> scripted = ScriptMapping.discover(postgres.rows(table), mapper);
      mappings.addAll(scripted);
      shapes.stream()
          .filter(shape -> shape.route().scripted())
          .forEach(script -> reportDestinationsWithoutRows(script, scripted));
    }
    return mappings;
  }

  /** Without a row from the script, its columns and key in a destination are not known. */
  private void reportDestinationsWithoutRows(Shape script, List<ScriptMapping> found) {
    ClickHouseClient server = pipeline.clickHouse();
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

  private TablePair pair(SourceTable table, RowMapping mapping, DateRange dates) {
    MigrationPreview preview = SinkDryRun.preview(pipeline.clickHouse(), mapping.shape());
    TableLayout layout = preview.layout();
    if (preview.altersTable()) {
      throw new ActionableException(
          layout.table().name()
              + (layout.table().id().isEmpty()
                  ? " does not exist."
                  : " has not followed a change of its source yet."),
          "Let the pipeline run, and verify again.");
    }
    return new TablePair(postgres.rows(table), mapping, pipeline.clickHouse(), layout, dates);
  }

  /** A column for exact texts may be added at any time, and the rows that use it then differ. */
  private VerifyOutcome verify(SourceTable table, RowMapping mapping, DateRange dates)
      throws InterruptedException {
    TablePair pair = pair(table, mapping, dates);
    VerifyOutcome outcome = verify(pair);
    while (outcome.status() == VerifyOutcome.Status.DIFFERENT) {
      int compared = pair.columns().size();
      pair = pair(table, mapping, dates);
      if (pair.columns().size() <= compared) {
        break;
      }
      outcome = verify(pair);
    }
    return outcome;
  }

  private VerifyOutcome verify(TablePair pair) throws InterruptedException {
    CatchUpWaiter catchUp = new CatchUpWaiter(pipeline, postgres, timeout);
    TableComparison found = new TableComparison(pair, catchUp).ofAll(this::advance);
    TableComparison left = found;
    boolean cutShort = found.isCutShort();
    for (int failedRepairs = 0;
        repair && !left.repairable().isEmpty() && failedRepairs < MAX_FAILED_REPAIRS; ) {
      try {
        new RowRepair(pair, catchUp).run(left.repairable(), cutShort && !left.hasMergedKeys());
      } catch (ActionableException e) {
        return VerifyOutcome.of(
            pair, found, VerifyOutcome.Status.DIFFERENT, "Not repaired: " + e.getMessage());
      }
      Set<String> before = left.repairable().stream().map(Difference::key).collect(toSet());
      left =
          cutShort || !pair.hasKey()
              ? new TableComparison(pair, catchUp).ofAll(this::advance)
              : new TableComparison(pair, catchUp).ofKeys(left.differences());
      cutShort = left.isCutShort();
      failedRepairs +=
          left.differences().stream().map(Difference::key).anyMatch(before::contains) ? 1 : 0;
    }
    if (left.hasMergedKeys()) {
      return VerifyOutcome.of(
          pair,
          found,
          VerifyOutcome.Status.DIFFERENT,
          "Several keys of Postgres are one key in ClickHouse, so their rows replace one another, and a backfill cannot help. Give the key's columns a type that tells the values apart, such as String under \"types\" in the mapper, or a mask that does.");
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
    } catch (RuntimeException e) {
      RuntimeException explained =
          e instanceof ActionableException || e instanceof ServerUnavailableException
              ? e
              : PostgresFailures.explain(e, "reading " + table).orElseThrow(() -> e);
      outcomes.add(
          VerifyOutcome.unknown(table, destination, String.valueOf(explained.getMessage())));
      postgres.reconnect();
    }
  }

  private void advance(long rows) {
    done += rows;
    progress.show(done, Math.max(done, total), false);
  }

  @Override
  public void close() {
    postgres.close();
  }
}
