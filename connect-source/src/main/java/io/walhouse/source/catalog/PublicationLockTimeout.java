package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * How long ALTER PUBLICATION may wait for a table. It gives way to the application at once. But
 * autovacuum gives way only to a session that has waited for {@code deadlock_timeout}, and waiting
 * for this lock keeps no write waiting.
 */
final class PublicationLockTimeout {
  /** A vacuum against wraparound never gives way, and the stream stands still during a wait. */
  private static final Duration BETWEEN_WAITS = Duration.ofSeconds(20);

  /**
   * For each table with a conflicting lock, whether only autovacuum (which has no user) holds it.
   */
  private static final String HOLDERS =
      """
      SELECT relation, bool_and(a.pid IS NOT NULL AND usesysid IS NULL)
      FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
      WHERE granted AND locktype = 'relation'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock', 'SIReadLock')
      GROUP BY 1
      """;

  private static final String OUTLAST_AUTOVACUUM =
      """
      SELECT set_config('lock_timeout', least(60000, setting::int + 2000)::text, true)
      FROM pg_settings WHERE name = 'deadlock_timeout'
      """;

  private final PostgresSession session;
  private final Map<Long, Instant> nextWait = new HashMap<>();
  private Optional<Map<Long, Boolean>> byAutovacuum = Optional.empty();

  PublicationLockTimeout(PostgresSession session) {
    this.session = session;
  }

  /** Call before each round of statements. */
  void forget() {
    byAutovacuum = Optional.empty();
    nextWait.values().removeIf(Instant.now()::isAfter);
  }

  /** The statement that sets the transaction's timeout. Empty if trying is of no use now. */
  Optional<String> timeout(long table) {
    if (byAutovacuum.isEmpty()) {
      Map<Long, Boolean> held = new HashMap<>();
      session.list(HOLDERS, row -> held.put(row.getLong(1), row.getBoolean(2)));
      byAutovacuum = Optional.of(held);
    }
    Boolean vacuum = byAutovacuum.get().get(table);
    if (vacuum == null) {
      return Optional.of(PostgresSql.yieldLocks());
    }
    return vacuum && nextWait.putIfAbsent(table, Instant.now().plus(BETWEEN_WAITS)) == null
        ? Optional.of(OUTLAST_AUTOVACUUM)
        : Optional.empty();
  }
}
