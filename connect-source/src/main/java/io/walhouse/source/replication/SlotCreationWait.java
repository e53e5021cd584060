package io.walhouse.source.replication;

import io.walhouse.source.api.BlockingTransaction;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.wal.ReplicationSlot;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out, on another connection, which transaction the creation of a slot waits for. */
final class SlotCreationWait {
  private static final Logger LOG = LoggerFactory.getLogger(SlotCreationWait.class);

  /** On a busy server there is always some transaction, so a short wait is not worth a report. */
  private static final String QUERY =
      """
      SELECT coalesce(other.pid, 0), prepared.gid,
        extract(epoch FROM now() - coalesce(other.xact_start, prepared.prepared, own.query_start))::int8,
        coalesce(other.xact_start, prepared.prepared) IS NULL
      FROM pg_locks wanted JOIN pg_stat_activity own USING (pid)
        LEFT JOIN pg_stat_activity other ON other.backend_xid = wanted.transactionid
        LEFT JOIN pg_prepared_xacts prepared ON prepared.transaction = wanted.transactionid
      WHERE wanted.pid = %s AND NOT wanted.granted AND coalesce(other.pid::text, prepared.gid) IS NOT NULL
        AND own.query_start < now() - interval '1 second'
      """;

  private volatile @Nullable BlockingTransaction blocker;

  /** A slot that is being created has a process, but no confirmed position. */
  void observe(PostgresSession session, @Nullable ReplicationSlot slot) {
    BlockingTransaction before = blocker;
    BlockingTransaction found =
        slot == null || slot.pid() == 0 || slot.confirmed() > 0
            ? null
            : session
                .first(
                    QUERY.formatted(slot.pid()),
                    row ->
                        new BlockingTransaction(
                            row.getInt(1),
                            row.getString(2),
                            Duration.ofSeconds(row.getLong(3)),
                            row.getBoolean(4)))
                .orElse(null);
    if (found != null && (before == null || before.pid() != found.pid())) {
      LOG.info("{} {}", found.what(), found.fix());
    }
    blocker = found;
  }

  @Nullable BlockingTransaction blocker() {
    return blocker;
  }
}
