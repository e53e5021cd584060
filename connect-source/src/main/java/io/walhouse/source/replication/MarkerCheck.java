package io.walhouse.source.replication;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.wal.WalStream;
import java.time.Duration;

/**
 * Tries whether a marker can be written that the stream will reach. Each backfill waits for one.
 */
final class MarkerCheck {
  /** The WAL sender goes by what is flushed, which may be a moment behind. */
  private static final Polling WAIT =
      Polling.every(Duration.ofMillis(200)).atMost(Duration.ofSeconds(2));

  private static final String GRANT =
      """
      SELECT 'GRANT EXECUTE ON FUNCTION ' || string_agg(oid::regprocedure::text, ', ') || ' TO ' || quote_ident(current_user)
      FROM pg_proc WHERE NOT has_function_privilege(oid, 'EXECUTE')
        AND proname IN ('pg_logical_emit_message', 'pg_current_wal_lsn', 'pg_current_wal_insert_lsn', 'pg_current_wal_flush_lsn')
      """;

  private MarkerCheck() {}

  static void require(PostgresSession session, WalStream unstarted) {
    long marker = write(session);
    if (!WAIT.untilOrInterrupted(() -> unstarted.timeline().lsn() >= marker)) {
      throw new ActionableException(
          "Postgres put a marker at position %s, but its WAL sender says that the WAL ends at %s. No backfill would ever start."
              .formatted(Lsn.format(marker), Lsn.format(unstarted.timeline().lsn())),
          "Point DATABASE_URL or DB_HOST (database.hostname) straight at the primary, so that all connections reach one server.");
    }
  }

  private static long write(PostgresSession session) {
    try {
      return session.writeMarker();
    } catch (PostgresException e) {
      session.execute("ROLLBACK");
      String grant = e.is(PostgresException.NO_PRIVILEGE) ? session.text(GRANT) : "";
      throw grant.isEmpty()
          ? e
          : ActionableException.fixedInPostgres(
              "The user may not write markers to the WAL: " + e.getMessage() + ".", "Run:", grant);
    }
  }
}
