package io.walhouse.source.wal;

import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;

/**
 * The server's last start. A server restored from a disk snapshot keeps its identity, timeline and
 * slots, and may have written past our position. The end of its crash recovery reveals that; if
 * not, a {@link WalHistoryCheck} does.
 *
 * @param id differs after each start or recovery
 * @param recoveredTo the end of the WAL that it found, or 0 if it needed no recovery
 */
public record ServerStart(String id, long recoveredTo) {
  private static final String NOT_SUPPORTED = "0A000";

  public static ServerStart read(PostgresSession session) {
    try {
      return session
          .first(
              "SELECT extract(epoch FROM pg_postmaster_start_time())::int8, pg_last_wal_replay_lsn(), extract(microseconds FROM pg_postmaster_start_time())::int8",
              row ->
                  new ServerStart(
                      row.getString(1) + " " + row.getString(2) + " " + row.getString(3),
                      Lsn.parse(row.getString(2))))
          .orElseThrow();
    } catch (PostgresException e) {
      // Hosted servers with a storage engine of their own may withhold the function.
      if (e.is(NOT_SUPPORTED) || e.is(PostgresException.NO_PRIVILEGE)) {
        return new ServerStart("", 0);
      }
      throw e;
    }
  }

  /** Format 1 stored the id without its last part, the fraction of the second. */
  public boolean is(String earlierId) {
    return !id.isEmpty() && (id.equals(earlierId) || id.startsWith(earlierId + " "));
  }

  /** Whether the server has lost WAL up to a position that it had before it last started. */
  public boolean hasLost(String earlierId, long lsn) {
    return !is(earlierId) && recoveredTo != 0 && recoveredTo < lsn;
  }
}
