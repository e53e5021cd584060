package io.walhouse.sink.table;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Everything but inserts that the sink does to one table. One thread at a time calls it, after the
 * table's earlier rows are confirmed, and each method can be run again after a failure.
 */
public final class Destination {
  private static final int MAX_ROUNDS = 5;

  private final ClickHouse server;
  private final Catalog catalog;
  private final States states;
  private final Survey survey;
  private final Listener listener;
  private final Target target;
  private final Merges merges;

  /** The latest shape of each source whose history is watched, to mend a table that is dropped. */
  private final Map<String, Shape> watched = new ConcurrentHashMap<>();

  private final Set<String> reported = new HashSet<>();
  private final AtomicInteger generation = new AtomicInteger();
  private volatile String stamp = "";

  public Destination(
      ClickHouse server, States states, Survey survey, Listener listener, Target target) {
    this.survey = survey;
    this.server = server;
    this.states = states;
    this.listener = listener;
    this.target = target;
    catalog = new Catalog(server);
    merges = new Merges(server, target);
  }

  public Target target() {
    return target;
  }

  /** Rises whenever earlier layouts may have become wrong. */
  public int generation() {
    return generation.get();
  }

  /** The {@link Table#stamp} last seen; empty while no table is in use. */
  public String stamp() {
    return stamp;
  }

  /**
   * Creates or changes the table and its view for a shape.
   *
   * @param begins the change at hand is a BEGIN, so nothing before it is missed
   * @param check refuses a layout before any step is taken
   */
  public Layout prepare(Shape shape, boolean ordered, boolean begins, Consumer<Layout> check) {
    Planner planner = new Planner(server, Rows.of(server), states, target, shape, ordered);
    for (int round = 0; round < MAX_ROUNDS; round++) {
      Migration migration = surveyed(shape, ordered).orElseGet(planner::plan);
      Layout layout = migration.layout();
      check.accept(layout);
      migration.steps().forEach(step -> take(step, layout.table()));
      if (!migration.altersTable()) {
        migration.view().ifPresent(this::alter);
        observe(layout.table().stamp());
        if (ordered && !shape.route().scripted()) {
          watched.put(layout.source(), shape);
          if (!begins) {
            checkHistory(layout.table(), layout.source(), migration.state());
          }
        }
        return layout;
      }
    }
    throw new Problem(
        "%s does not settle on the columns of %s.".formatted(target, shape.origin().table()),
        "Spell the mapper's types as system.columns does, and let nothing else alter the table.");
  }

  /** A plan from the survey, if it has nothing to do or to report. */
  private Optional<Migration> surveyed(Shape shape, boolean ordered) {
    if (!stamp.isEmpty() || !survey.serves()) {
      return Optional.empty();
    }
    return Optional.of(new Planner(server, survey, states, target, shape, ordered).plan())
        .filter(plan -> plan.steps().isEmpty() && plan.view().isEmpty())
        .filter(plan -> !ordered || plan.state().history() == SourceState.History.COMPLETE);
  }

  private void take(Step step, Table planned) {
    survey.end();
    if (step instanceof Step.Alter alter) {
      alter(alter.sql());
    } else if (step instanceof Step.Warn warn) {
      listener.warn(target, warn.text());
    } else if (step instanceof Step.Remember remember) {
      String id =
          remember.table().equals(target)
              ? planned.id()
              : catalog.entry(remember.table()).orElseThrow().id();
      states.save(id, remember.source(), remember.state());
    }
  }

  private void alter(String sql) {
    survey.end();
    generation.incrementAndGet();
    server.execute(sql);
    listener.changed(target, sql);
  }

  private void observe(String seen) {
    if (!seen.equals(stamp)) {
      stamp = seen;
      generation.incrementAndGet();
    }
  }

  private void checkHistory(Table table, String source, SourceState state) {
    boolean first = state.history() == SourceState.History.UNKNOWN;
    if (first) {
      states.save(table.id(), source, state.with(SourceState.History.INCOMPLETE));
    }
    if (state.history() != SourceState.History.COMPLETE && (reported.add(source) || first)) {
      listener.incomplete(target, state.origin(), first);
    }
  }

  /**
   * Looks whether someone else has dropped or altered the table. One that still knows a source is
   * left as it is: another task may have fitted it to a newer shape.
   */
  public void inspect() {
    survey.end();
    Optional<Table> table = catalog.table(target);
    Set<String> known = table.map(found -> states.of(found).keySet()).orElse(Set.of());
    generation.incrementAndGet();
    Map<String, Shape> forgotten = new HashMap<>(watched);
    forgotten.keySet().removeAll(known);
    forgotten.values().forEach(shape -> prepare(shape, true, false, layout -> {}));
    if (forgotten.isEmpty()) {
      observe(table.map(Table::stamp).orElse(""));
    }
  }

  /** For any thread, when another task may take over: the shapes seen here may grow stale. */
  public void forgetShapes() {
    watched.clear();
    generation.incrementAndGet();
  }

  /** Records that changes of a shape's source were lost on the way. */
  public void missed(Shape shape) {
    withSource(
        shape, (table, state) -> checkHistory(table, table.sourceOf(shape), state.doubted()));
  }

  public void begin(Shape shape, Version version) {
    withSource(
        shape,
        (table, state) -> {
          String source = table.sourceOf(shape);
          if (!state.begins().contains(version.toString())
              && new Sweep(server, table, state, source).findsAbove(version)) {
            throw new Problem(
                "%s holds rows that are newer than the position of the server that %s now comes from: it is a restored or different server."
                    .formatted(target, shape.origin().table()),
                "Run `walhouse resync`, or empty the destination.");
          }
          states.save(table.id(), source, state.begun(version));
          reported.remove(source);
          listener.begun(target, shape.origin());
          merges.copyBegins();
        });
  }

  /** Hears of each insert before it is sent. */
  public void expect(long bytes) {
    merges.expect(bytes);
  }

  public void sweep(Shape shape, Op op, Version version) {
    withSource(
        shape,
        (table, state) -> {
          new Sweep(server, table, state, table.sourceOf(shape))
              .run(op, version)
              .ifPresent(text -> listener.warn(target, text));
          if (op == Op.SWEEP) {
            merges.copyEnds(table);
          }
        });
  }

  private void withSource(Shape shape, BiConsumer<Table, SourceState> action) {
    catalog
        .table(target)
        .ifPresent(
            table -> {
              SourceState state = states.of(table).get(table.sourceOf(shape));
              action.accept(
                  table, state == null ? Planner.firstContact(table, shape, server) : state);
            });
  }

  /**
   * Follows a renamed source if the table is ours and has the name that the source gave it. The
   * view returns with the first event under the new name.
   */
  public void rename(Shape shape) {
    Origin origin = shape.origin();
    TableName successor = requireNonNull(origin.successor());
    Target next = new Target(target.database(), successor.defaultDestination());
    Optional<Table> table = catalog.table(target);
    boolean follows =
        shape.route().table() == null
            && table.filter(found -> found.isOurs() && found.shards() == null).isPresent()
            && states.of(table.get()).values().stream()
                .allMatch(state -> state.origin().id() == origin.id())
            && catalog.entry(next).isEmpty()
            && catalog.entry(next.view()).isEmpty();
    if (!follows) {
      leave(shape, origin.table() + " is now called " + successor + ". The table keeps its name.");
      return;
    }
    Ddl ddl = new Ddl(server);
    if (catalog.entry(target.view()).filter(CurrentView::isOurs).isPresent()) {
      alter(ddl.drop(target.view()));
    }
    alter(ddl.rename(target, next));
    watched.clear();
    observe("");
  }

  public void drop(Shape shape) {
    leave(shape, shape.origin().table() + " was dropped or is no longer published. Its rows stay.");
  }

  private void leave(Shape shape, String notice) {
    watched.values().removeIf(known -> known.origin().table().equals(shape.origin().table()));
    listener.warn(target, notice);
  }
}
