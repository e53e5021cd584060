package io.walhouse.it.support;

import io.walhouse.testkit.PostgresDatabase;

/** Positions in a server's WAL. */
public final class WalPositions {
  private WalPositions() {}

  /** Moves the server on by whole segments. */
  public static void advancePast(PostgresDatabase database, long lsn) {
    while (database.number("SELECT pg_current_wal_lsn() - '0/0'") <= lsn) {
      database.execute(
          "SELECT pg_logical_emit_message(true, 'test', '')", "SELECT pg_switch_wal()");
    }
  }
}
