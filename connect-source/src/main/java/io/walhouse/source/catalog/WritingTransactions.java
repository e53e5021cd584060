package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.Collection;

/** Finds the open transactions that have written to some tables. */
public final class WritingTransactions {
  private static final String QUERY =
      """
      WITH locks AS (SELECT * FROM pg_locks WHERE granted)
      SELECT x.transactionid::text::int8 FROM locks x JOIN locks r USING (virtualtransaction)
      WHERE x.locktype = 'transactionid' AND x.mode = 'ExclusiveLock' AND r.mode = 'RowExclusiveLock'
        AND r.relation = ANY (%s)
        AND r.database = (SELECT oid FROM pg_database WHERE datname = current_database())
      """;

  private WritingTransactions() {}

  public static int[] of(PostgresSession session, Collection<Long> tables) {
    return session
        .list(QUERY.formatted(PostgresSql.oids(tables)), row -> (int) row.getLong(1))
        .stream()
        .mapToInt(xid -> xid)
        .toArray();
  }
}
