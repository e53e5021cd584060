package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.QueryBatch;
import io.walhouse.source.postgres.ServerNotReadyException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the statements of a {@link PublicationPlanner}, without holding up the application. */
final class PublicationManager implements PublicationPlanner.Executor {
  private static final Logger LOG = LoggerFactory.getLogger(PublicationManager.class);

  private final PostgresSession session;
  private final PublicationLockTimeout locks;

  /** The steps that have yet to be sent. */
  private QueryBatch steps = new QueryBatch();

  /** Steps are sent together until one fails. Only alone does each show what is in its way. */
  private boolean oneByOne;

  private boolean failed;

  PublicationManager(PostgresSession session) {
    this.session = session;
    locks = new PublicationLockTimeout(session);
  }

  /** Starts a round of statements, for which the tables' locks are looked up again. */
  PublicationPlanner planner(CaptureRules rules, Publication publication) {
    locks.forget();
    oneByOne = failed;
    failed = false;
    return new PublicationPlanner(rules, publication, session.version(), this);
  }

  /** A step that waits for {@link #finish} counts as done, since the catalog is then read again. */
  @Override
  public boolean run(PublicationPlanner.Step step) {
    String timeout = locks.timeout(step.table().oid()).orElse(null);
    if (timeout == null) {
      return false;
    }
    steps
        .execute("BEGIN")
        .perform(timeout)
        .execute(step.sql() + "; COMMIT")
        .query(
            "SELECT",
            committed -> {
              committed.next();
              LOG.info("Ran {}", step.sql());
            });
    PostgresException failure = oneByOne ? send() : null;
    if (failure == null) {
      return true;
    }
    if (failure.isTransient() || failure.isOutdatedName() || failure.isDuplicate()) {
      return false;
    }
    throw failure;
  }

  /** Ends the round. */
  void finish() {
    var unused = send();
  }

  /** Returns the failure of a step, if there is one. */
  private @Nullable PostgresException send() {
    try {
      steps.run(session);
      return null;
    } catch (PostgresException e) {
      if (e.isUnreachable()) {
        throw new ServerNotReadyException("Postgres is unavailable: " + e.getMessage());
      }
      session.execute("ROLLBACK");
      failed = true;
      return e;
    } finally {
      steps = new QueryBatch();
    }
  }
}
