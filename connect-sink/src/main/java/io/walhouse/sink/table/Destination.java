package io.walhouse.sink.table;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Unavailable;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Everything but inserts that the sink does to one table. One thread at a time calls it, after the
 * table's earlier rows are confirmed, and each method can be run again after a failure.
 */
public final class Destination {

  private final ClickHouse server;
  private final Catalog catalog;
  private final States states;
  private final Survey survey;
  private final Listener listener;
  private final Target target;
  private final Merges merges;
  private final Migrator migrator;
  private final CopyEvents copies;
  private final LogCeilings ceilings;
  private final TruncateWatch truncates;

  /** The latest shape of each source whose history is watched, to mend a table that is dropped. */
  private final Map<String, Shape> watched = new ConcurrentHashMap<>();

  private final Set<String> reported = new HashSet<>();
  private final AtomicInteger generation = new AtomicInteger();
  private volatile String stamp = "";
  private boolean shared;
  private boolean synced;

  public Destination(
      ClickHouse server, States states, Survey survey, Listener listener, Target target) {
    this.survey = survey;
    this.server = server;
    this.states = states;
    this.listener = listener;
    this.target = target;
    catalog = new Catalog(server);
    merges = new Merges(server, target);
    ViewFreezer view = new ViewFreezer(server, target);
    truncates = new TruncateWatch(server);
    copies = new CopyEvents(server, states, view, truncates, text -> listener.warn(target, text));
    migrator = new Migrator(server, states, survey, target, view, copies, listener, this::alter);
    ceilings = new LogCeilings(server);
  }

  public LogCeilings ceilings() {
    return ceilings;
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
   * Creates or changes the table and its view for a shape. Empty if the table has followed a later
   * shape: this one's records are then a replay, and are not needed.
   *
   * @param begin the change at hand, if that is a BEGIN
   * @param excused the table is known to lack changes, or to need none from before this one
   * @param check refuses a layout before any step is taken
   */
  public Optional<Layout> prepare(
      Shape shape,
      boolean ordered,
      @Nullable Change begin,
      boolean excused,
      Consumer<Layout> check) {
    Optional<Layout> layout =
        begin == null ? migrator.asItIs(shape, ordered, stamp.isEmpty()) : Optional.empty();
    layout.ifPresent(check);
    if (layout.isEmpty()) {
      layout =
          TableLock.holding(
              server, target, shape.origin(), () -> migrator.migrate(shape, ordered, begin, check));
    }
    layout.ifPresent(
        fitted -> {
          shared = fitted.claim().isShared();
          observe(fitted.table().stamp());
          if (!synced) {
            Durability.ensure(server, fitted.table())
                .ifPresent(text -> listener.warn(target, text));
            synced = true;
          }
          if (ordered && !shape.route().scripted()) {
            watched.put(fitted.source(), shape);
            truncates.follow(fitted.claim());
            if (!excused && fitted.claim().state().history() != SourceState.History.COMPLETE) {
              withClaim(shape, true, this::checkHistory);
            }
          }
        });
    return layout;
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

  private void checkHistory(Claim claim) {
    SourceState state = claim.state();
    boolean first = state.history() == SourceState.History.UNKNOWN;
    if (first) {
      states.save(claim.with(state.with(SourceState.History.INCOMPLETE)));
    }
    if (state.history() != SourceState.History.COMPLETE
        && (reported.add(claim.source()) || first)) {
      listener.incomplete(target, state.origin(), first);
    }
  }

  /**
   * Looks whether someone else has dropped or altered the table. A shape without a revision is
   * fitted again only to a table that has forgotten its source: another task may have a newer one.
   */
  public void inspect() {
    survey.end();
    Optional<Table> table = catalog.table(target);
    Set<String> known = table.map(found -> states.of(found).keySet()).orElse(Set.of());
    generation.incrementAndGet();
    Map<String, Shape> forgotten = new HashMap<>(watched);
    forgotten
        .entrySet()
        .removeIf(
            source -> known.contains(source.getKey()) && source.getValue().revision() == null);
    watched.keySet().removeAll(forgotten.keySet());
    try {
      forgotten.values().forEach(shape -> prepare(shape, true, null, false, layout -> {}));
    } catch (Unavailable e) {
      forgotten.forEach(watched::putIfAbsent);
      throw e;
    }
    if (forgotten.isEmpty() || watched.isEmpty()) {
      observe(table.map(Table::stamp).orElse(""));
    }
  }

  /** For the auditing thread, with the number of the table's rows. */
  public boolean mayBeEmptied(long rows) {
    return !watched.isEmpty() && truncates.isDue(rows);
  }

  /** Reports a table that someone else has emptied, once that is so long ago. */
  public void checkEmptied(Duration grace) {
    watched
        .values()
        .forEach(
            shape ->
                withClaim(
                    shape,
                    true,
                    claim -> {
                      Claim marked = claim.with(truncates.mark(claim));
                      if (!marked.equals(claim)) {
                        states.save(marked);
                      }
                      truncates.follow(marked);
                      if (truncates.check(marked, grace)) {
                        checkHistory(marked.with(marked.state().doubted()));
                      }
                    }));
  }

  /** For any thread, when another task may take over: the shapes seen here may grow stale. */
  public void forgetShapes() {
    watched.clear();
    ceilings.forget();
    truncates.forget();
    generation.incrementAndGet();
  }

  /** Records that changes of a shape's source were lost on the way. */
  public void missed(Shape shape) {
    withClaim(shape, true, claim -> checkHistory(claim.with(claim.state().doubted())));
  }

  public void begin(Change begin) {
    Shape shape = begin.shape();
    locked(
        shape,
        () -> {
          Planner planner = migrator.planner(shape, true);
          copies.checkBegin(planner, begin);
          planner
              .claim()
              .filter(claim -> !planner.isOutdated())
              .ifPresent(
                  claim -> {
                    copies.begin(claim, begin);
                    reported.remove(claim.source());
                    listener.begun(target, shape.origin());
                    merges.copyBegins();
                    if (claim.state().history() == SourceState.History.INCOMPLETE) {
                      generation.incrementAndGet();
                    }
                  });
        });
  }

  /** Hears of each insert before it is sent. */
  public void expect(long bytes) {
    merges.expect(bytes);
  }

  /** For a TRUNCATE, a SWEEP or an END. */
  public void sweep(Change change, Version version) {
    withClaim(
        change.shape(),
        change.commit().isOrdered(),
        claim -> {
          generation.incrementAndGet();
          copies.end(claim, change, version);
          ceilings.forget();
          if (change.op() == Op.SWEEP) {
            merges.copyEnds(claim.table());
          }
        });
  }

  /** Does nothing if the table is missing, or has followed a later shape. */
  private void withClaim(Shape shape, boolean ordered, Consumer<Claim> action) {
    locked(
        shape,
        () -> {
          Planner planner = migrator.planner(shape, ordered);
          planner.claim().filter(claim -> !planner.isOutdated()).ifPresent(action);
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
   * Follows a renamed source if it can. What was known under the old name keeps a replay from
   * reviving that.
   */
  public void rename(Shape shape) {
    Origin origin = shape.origin();
    TableName successor = requireNonNull(origin.successor());
    Renaming renaming =
        new Renaming(server, target, new Target(target.database(), successor.defaultDestination()));
    withClaim(
        shape,
        true,
        claim -> {
          if (!renaming.isPossible(claim, shape)) {
            leave(
                shape,
                origin.table() + " is now called " + successor + ". The table keeps its name.");
            return;
          }
          new CopyStage(server, claim).drop();
          states.saveFormerly(
              target, claim.state().with(claim.state().progress().at(shape.revision())));
          renaming.statements().forEach(this::alter);
          watched.clear();
          observe("");
        });
    if (catalog.entry(target).isEmpty() && catalog.entry(renaming.to()).isPresent()) {
      renaming.repairsOfMaterializedViews().forEach(this::alter);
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
