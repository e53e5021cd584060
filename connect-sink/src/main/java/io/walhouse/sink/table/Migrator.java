package io.walhouse.sink.table;

import io.walhouse.contract.Change;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Fits a table and its view to a shape, by planning and taking steps until none is left.
 *
 * @param statements runs a statement that changes the table
 */
record Migrator(
    ClickHouse server,
    States states,
    Survey survey,
    Target target,
    ViewFreezer view,
    CopyEvents copies,
    Listener listener,
    Consumer<String> statements) {
  private static final int MAX_ROUNDS = 5;

  /**
   * The layout, if the table needs no change for it. For the {@code first} shape of a table, a
   * start with many tables asks the survey.
   */
  Optional<Layout> asItIs(Shape shape, boolean ordered, boolean first) {
    Optional<Layout> surveyed =
        first && survey.serves() ? asItIs(planner(survey, shape, ordered)) : Optional.empty();
    return surveyed.or(() -> asItIs(planner(shape, ordered)));
  }

  private static Optional<Layout> asItIs(Planner planner) {
    return planner.claim().isEmpty() || planner.isOutdated()
        ? Optional.empty()
        : Optional.of(planner.plan()).filter(Migration::isDone).map(Migration::layout);
  }

  Optional<Layout> migrate(
      Shape shape, boolean ordered, @Nullable Change begin, Consumer<Layout> check) {
    for (int round = 0; round < MAX_ROUNDS; round++) {
      Planner planner = planner(shape, ordered);
      if (round == 0 && begin != null) {
        copies.checkBegin(planner, begin);
      }
      if (round == 0 && planner.isOutdated()) {
        return Optional.empty();
      }
      Migration migration = planner.plan();
      Layout layout = migration.layout();
      check.accept(layout);
      migration.steps().forEach(step -> take(step, layout.table()));
      if (!migration.altersTable()) {
        if (migration.view().isPresent()) {
          survey.end();
          view.refresh(layout.claim()).ifPresent(sql -> listener.changed(target, sql));
        }
        return Optional.of(layout);
      }
    }
    throw new Problem(
        "%s does not settle on the columns of %s.".formatted(target, shape.origin().table()),
        "Spell the mapper's types as system.columns does, and let nothing else alter the table.");
  }

  Planner planner(Shape shape, boolean ordered) {
    return planner(Rows.of(server), shape, ordered);
  }

  private Planner planner(Rows rows, Shape shape, boolean ordered) {
    return new Planner(server, rows, states, target, shape, ordered);
  }

  private void take(Step step, Table planned) {
    survey.end();
    if (step instanceof Step.Alter alter) {
      statements.accept(alter.sql());
    } else if (step instanceof Step.Warn warn) {
      listener.warn(target, warn.text());
    } else if (step instanceof Step.Freeze freeze) {
      view.freeze(freeze.claim());
    } else if (step instanceof Step.AwaitInserts) {
      server.awaitInserts(target.quoted());
    } else if (step instanceof Step.Remember remember) {
      String id =
          remember.table().equals(target) && !planned.id().isEmpty()
              ? planned.id()
              : new Catalog(server).entry(remember.table()).orElseThrow().id();
      states.save(id, remember.source(), remember.state());
    }
  }
}
