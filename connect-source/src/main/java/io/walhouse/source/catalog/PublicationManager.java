package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.ServerNotReadyException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the statements of a {@link PublicationPlanner}, without holding up the application. */
final class PublicationManager implements PublicationPlanner.Executor {
  private static final Logger LOG = LoggerFactory.getLogger(PublicationManager.class);

  private final PostgresSession session;
  private final PublicationLockTimeout locks;

  PublicationManager(PostgresSession session) {
    this.session = session;
    locks = new PublicationLockTimeout(session);
  }

  /** Starts a round of statements, for which the tables' locks are looked up again. */
  PublicationPlanner planner(CaptureRules rules, Publication publication) {
    locks.forget();
    return new PublicationPlanner(rules, publication, session.version(), this);
  }

  @Override
  public boolean run(PublicationPlanner.Step step) {
    String timeout = locks.timeout(step.table().oid()).orElse(null);
    if (timeout == null) {
      return false;
    }
    try {
      session.execute("BEGIN; " + timeout + "; " + step.sql() + "; COMMIT");
      LOG.info("Ran {}", step.sql());
      return true;
    } catch (PostgresException e) {
      if (e.isUnreachable()) {
        throw new ServerNotReadyException("Postgres is unavailable: " + e.getMessage());
      }
      session.execute("ROLLBACK");
      if (e.isTransient() || e.isOutdatedName() || e.isDuplicate()) {
        return false;
      }
      throw e;
    }
  }
}
