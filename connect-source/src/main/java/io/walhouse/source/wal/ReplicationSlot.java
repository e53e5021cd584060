package io.walhouse.source.wal;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.time.Duration;
import java.util.Optional;

/**
 * A replication slot as the server lists it.
 *
 * @param pid of the WAL sender that uses it, or 0
 * @param lost the server has invalidated it
 * @param retained bytes of WAL that it keeps on the server's disk
 * @param behind bytes of WAL after the confirmed position
 */
public record ReplicationSlot(int pid, long confirmed, boolean lost, long retained, long behind) {

  public static Optional<ReplicationSlot> read(PostgresSession session, String name) {
    String sql =
        """
        SELECT active_pid, confirmed_flush_lsn,
               restart_lsn IS NULL OR to_jsonb(s) ->> 'wal_status' = 'lost'
                 OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
               pg_current_wal_lsn() - restart_lsn, pg_current_wal_lsn() - confirmed_flush_lsn,
               plugin = 'pgoutput' AND database = current_database()
        FROM pg_replication_slots s WHERE slot_name =
        """;
    return session.first(
        sql + PostgresSql.literal(name),
        row -> {
          if (!row.getBoolean(6)) {
            throw new ActionableException(
                "Replication slot " + name + " belongs to another database or plugin.",
                "Give CDC_SLOT (slot.name) a name of its own.");
          }
          return new ReplicationSlot(
              row.getInt(1),
              Lsn.parse(row.getString(2)),
              row.getBoolean(3),
              row.getLong(4),
              row.getLong(5));
        });
  }

  /** Gives a WAL sender whose connection has been cut a few seconds to exit. */
  public static void awaitIdle(PostgresSession session, String name) {
    Polling.every(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(5))
        .untilOrInterrupted(() -> read(session, name).filter(slot -> slot.pid() != 0).isEmpty());
  }

  /** Blocks until the transactions that are writing now have ended. */
  public static void create(PostgresSession session, String name, boolean failover) {
    session.execute(creation(session, name, failover));
  }

  public static String creation(PostgresSession session, String name, boolean failover) {
    String options = failover && session.version() >= 17 ? ", failover => true" : "";
    return "SELECT pg_create_logical_replication_slot(%s, 'pgoutput'%s)"
        .formatted(PostgresSql.literal(name), options);
  }

  public static void drop(PostgresSession session, String name) {
    session.execute("SELECT pg_drop_replication_slot(" + PostgresSql.literal(name) + ")");
  }
}
