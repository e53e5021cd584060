package io.walhouse.standalone.verify;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.sink.Inspector;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Unavailable;
import io.walhouse.sink.table.Layout;
import io.walhouse.sink.table.Preview;
import io.walhouse.sink.table.States;
import io.walhouse.sink.table.Target;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.OutdatedException;
import io.walhouse.source.catalog.Rehearsal;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.catalog.YieldException;
import io.walhouse.source.postgres.Lookout;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Sql;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.state.State;
import io.walhouse.standalone.check.Deployment;
import io.walhouse.standalone.cli.ProgressBar;
import io.walhouse.transforms.Expression;
import io.walhouse.transforms.Mapper;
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
public final class Verification implements AutoCloseable {

  /** A second repair mends what a concurrent write made of the first. */
  private static final int FRUITLESS_REPAIRS = 2;

  private final Deployment deployment;
  private final boolean repair;
  private final Duration patience;
  private final ProgressBar bar;
  private final List<Outcome> outcomes = new ArrayList<>();
  private final Lookout lookout;
  private final TableReader reader;
  private Session session;
  private boolean allYears;
  private long done;
  private long total;

  public Verification(Deployment deployment, boolean repair, Duration patience, ProgressBar bar) {
    this.deployment = deployment;
    this.repair = repair;
    this.patience = patience;
    this.bar = bar;
    session = open();
    lookout = new Lookout(deployment.setup().server());
    reader = new TableReader(deployment.setup().server(), lookout);
  }

  /** Without names, every replicated table. */
  public List<Outcome> run(List<String> names) throws InterruptedException {
    State state = deployment.checkpoint().state();
    if (state.tables().isEmpty()) {
      throw new Problem(
          "This pipeline has not replicated any table yet.",
          "Start it with `walhouse run`, or give --connect if it runs in Kafka Connect.");
    }
    List<Long> oids =
        names.isEmpty()
            ? state.tables().keySet().stream()
                .sorted(Comparator.comparing(oid -> state.table(oid).name().toString()))
                .toList()
            : names.stream().map(state::named).distinct().toList();
    Catalog.Reading reading =
        Rehearsal.of(session, deployment.setup().rules(), state.firstNames()).reading();
    Map<Long, Table> tables = new HashMap<>();
    reading.tables().forEach(table -> tables.put(table.oid(), table));
    allYears = TimeForm.spansAllYears(deployment.clickHouse());
    total = estimate(oids.stream().map(tables::get).filter(Objects::nonNull).toList());
    for (long oid : oids) {
      TableName name = state.table(oid).name();
      attempt(
          name,
          null,
          () -> {
            Table table = tables.get(oid);
            if (table == null) {
              throw new Problem(
                  name + " is replicated, but these settings do not lead to it.",
                  "Give the settings and the mapper that the pipeline runs with.");
            }
            verify(new Capture(table, reading.aliases().get(oid), deployment.setup().rules()));
          });
    }
    bar.show(done, done, true);
    return outcomes;
  }

  private void verify(Capture capture) throws InterruptedException {
    State state = deployment.checkpoint().state();
    CatchUp.requireNoCopy(state, capture);
    TableName name = capture.table().name();
    Fingerprint running = state.table(capture.table().oid());
    if (!running.mapping().equals(capture.print().mapping())
        || !running.columnRules().equals(capture.print().columnRules())) {
      throw new Problem(
          "The pipeline maps or masks " + name + " differently than these settings do.",
          "Give the settings and the mapper that it runs with, or restart it with these.");
    }
    List<Mapping> mappings = mappings(capture);
    if (mappings.isEmpty()) {
      outcomes.add(Outcome.withoutRows(name));
    }
    for (Mapping mapping : mappings) {
      attempt(
          name,
          Target.of(mapping.shape(), deployment.clickHouse().database()).toString(),
          () -> outcomes.add(verify(pair(capture, mapping))));
    }
  }

  private List<Mapping> mappings(Capture capture) {
    Mapper mapper = deployment.mapper();
    Rules rules = deployment.setup().rules();
    if (mapper == null) {
      return List.of(ColumnMapping.unmapped(capture, rules));
    }
    List<Shape> shapes = mapper.map(capture.shape());
    List<List<Expression>> expressions = mapper.expressions(capture.shape());
    List<Mapping> mappings = new ArrayList<>();
    for (int i = 0; i < shapes.size(); i++) {
      if (!shapes.get(i).route().scripted()) {
        mappings.add(new ColumnMapping(capture, rules, shapes.get(i), expressions.get(i)));
      }
    }
    if (mappings.size() < shapes.size()) {
      List<ScriptMapping> scripted =
          ScriptMapping.discover(new SourceTable(reader, capture), mapper);
      mappings.addAll(scripted);
      shapes.stream()
          .filter(shape -> shape.route().scripted())
          .forEach(script -> reportAbandoned(script, scripted));
    }
    return mappings;
  }

  /** Without a row from the script, its columns and key in a destination are not known. */
  private void reportAbandoned(Shape script, List<ScriptMapping> found) {
    ClickHouse server = deployment.clickHouse();
    Set<Target> targets = new HashSet<>(new States(server).scripted(script));
    found.forEach(mapping -> targets.remove(Target.of(mapping.shape(), server.database())));
    targets.forEach(
        target ->
            outcomes.add(
                Outcome.unknown(
                    script.origin().table(),
                    target.toString(),
                    "The script has written here, but gives no row for it now, so it was not compared.")));
  }

  private Pair pair(Capture capture, Mapping mapping) {
    Preview preview = Inspector.preview(deployment.clickHouse(), mapping.shape());
    Layout layout = preview.layout();
    if (preview.altersTable()) {
      throw new Problem(
          layout.table().name()
              + (layout.table().id().isEmpty()
                  ? " does not exist."
                  : " has not followed a change of its source yet."),
          "Let the pipeline run, and verify again.");
    }
    return new Pair(
        new SourceTable(reader, capture), mapping, deployment.clickHouse(), layout, allYears);
  }

  private Outcome verify(Pair pair) throws InterruptedException {
    CatchUp stream = new CatchUp(deployment, session, patience);
    Comparison found = new Comparison(pair, stream).ofAll(this::advance);
    Comparison left = found;
    boolean cutShort = found.isCutShort();
    for (int fruitless = 0;
        repair && !left.repairable().isEmpty() && fruitless < FRUITLESS_REPAIRS; ) {
      try {
        new Repair(pair, stream).run(left.repairable(), cutShort && !left.hasMergedKeys());
      } catch (Problem e) {
        return Outcome.of(pair, found, Outcome.Status.DIFFERENT, "Not repaired: " + e.getMessage());
      }
      Set<String> before = left.repairable().stream().map(Difference::key).collect(toSet());
      left =
          cutShort || !pair.hasKey()
              ? new Comparison(pair, stream).ofAll(this::advance)
              : new Comparison(pair, stream).ofKeys(left.differences());
      cutShort = left.isCutShort();
      fruitless +=
          left.differences().stream().map(Difference::key).anyMatch(before::contains) ? 1 : 0;
    }
    if (left.hasMergedKeys()) {
      return Outcome.of(
          pair,
          found,
          Outcome.Status.DIFFERENT,
          "Several keys of Postgres are one key in ClickHouse, so their rows replace one another, and a copy cannot help. Give the key's columns a type that tells the values apart, such as String under \"types\" in the mapper, or a mask that does.");
    }
    if (!left.differences().isEmpty()) {
      return Outcome.of(
          pair,
          found,
          Outcome.Status.DIFFERENT,
          repair
              ? left.differences().size()
                  + " rows still differ after a repair. Look for dead letters or another writer; else report a bug, with the columns' types."
              : null);
    }
    int unsettled = found.unsettled() + (left == found ? 0 : left.unsettled());
    if (unsettled > 0) {
      return Outcome.of(
          pair,
          found,
          Outcome.Status.UNKNOWN,
          unsettled
              + " rows kept changing and were never seen equal. Raise --timeout, or verify at a quieter time.");
    }
    return Outcome.of(
        pair, found, left == found ? Outcome.Status.EQUAL : Outcome.Status.REPAIRED, null);
  }

  private interface Step {
    void run() throws InterruptedException;
  }

  private void attempt(TableName table, @Nullable String destination, Step step)
      throws InterruptedException {
    try {
      step.run();
    } catch (Problem | PostgresException | Unavailable | OutdatedException | YieldException e) {
      String error =
          String.valueOf(
              (e instanceof PostgresException postgres ? postgres.toProblem("reading " + table) : e)
                  .getMessage());
      outcomes.add(Outcome.unknown(table, destination, error));
      // It may be in the middle of a transaction, or of a query.
      session.abort();
      session = open();
    }
  }

  private void advance(long rows) {
    done += rows;
    bar.show(done, Math.max(done, total), false);
  }

  private long estimate(List<Table> tables) {
    List<Long> parts =
        tables.stream().flatMap(table -> table.parts().stream()).map(Table.Part::oid).toList();
    return Long.parseLong(
        session.text(
            "SELECT coalesce(sum(greatest(reltuples::int8, 0)), 0) FROM pg_class WHERE oid = ANY ("
                + Sql.oids(parts)
                + ")"));
  }

  private Session open() {
    return deployment.setup().server().open(Duration.ofMinutes(10));
  }

  @Override
  public void close() {
    reader.close();
    lookout.close();
    session.abort();
  }
}
