package io.walhouse.source.backfill;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowTooLargeException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says why a table cannot be copied, and what fixes that. */
record BackfillFailures(PostgresSession session) {
  /**
   * Another role's age is hidden from a user without pg_read_all_stats. A prepared transaction has
   * no process.
   */
  private static final String LOCKER =
      """
      SELECT l.pid, granted, extract(epoch FROM clock_timestamp() - xact_start)::int8
      FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
      WHERE mode = 'AccessExclusiveLock' AND relation IN (
          SELECT unnest(%1$s) UNION SELECT indexrelid FROM pg_index WHERE indrelid = ANY (%1$s))
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      ORDER BY granted DESC, xact_start LIMIT 1
      """;

  ActionableException explain(
      CapturedTable captured, Throwable failure, @Nullable UnreadableRow row) {
    TableName table = captured.table().name();
    String name = row == null ? null : row.name();
    if (failure instanceof RowTooLargeException e) {
      return new ActionableException(
          "Table " + table + " cannot be copied. " + e.what(), e.fix(), name, null);
    }
    if (failure instanceof PostgresException e) {
      if (e.isUndecodable()) {
        return new ActionableException(
            "A row of "
                + table
                + " has bytes that are no character in the database's encoding, so Postgres cannot send it as UTF-8.",
            "Correct or delete the row in Postgres.",
            name,
            e);
      }
      List<ActionableException> denied =
          e.is(PostgresException.NO_PRIVILEGE)
              ? CapturedTable.accessProblems(session, List.of(captured))
              : List.of();
      return denied.isEmpty()
          ? e.toActionable("copying " + table)
          : ActionableException.combine(denied);
    }
    return failure instanceof ActionableException known
        ? known
        : new ActionableException(
            "Copying " + table + " failed: " + failure + ".",
            "If memory ran out, raise -Xmx.",
            failure);
  }

  /** Names the session that has locked the table. Empty if none has any more. */
  Optional<ActionableException> lock(PublishedTable table, Duration waited) {
    return session.first(
        LOCKER.formatted(PostgresSql.oids(table.members())),
        row -> {
          String pid = row.getString(1);
          if (pid == null) {
            return new ActionableException(
                "A prepared transaction has locked " + table.name() + ".",
                "Commit it or roll it back. The view pg_prepared_xacts lists it.");
          }
          String age = row.getString(3);
          return new ActionableException(
              "Process %s %s an exclusive lock on %s, in a transaction that is %s s old."
                  .formatted(
                      pid,
                      row.getBoolean(2) ? "holds" : "waits for",
                      table.name(),
                      age != null ? age : "at least " + waited.toSeconds()),
              "Let that transaction end, or end it with: SELECT pg_terminate_backend("
                  + pid
                  + ");");
        });
  }
}
