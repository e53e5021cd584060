package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresSession;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The open transactions that had written to each table at one moment. */
public final class WritingTransactions {
  private static final String QUERY =
      """
      WITH locks AS (SELECT * FROM pg_locks WHERE granted)
      SELECT r.relation, x.transactionid::text::int8 FROM locks x JOIN locks r USING (virtualtransaction)
      WHERE x.locktype = 'transactionid' AND x.mode = 'ExclusiveLock' AND r.mode = 'RowExclusiveLock'
        AND r.database = (SELECT oid FROM pg_database WHERE datname = current_database())
      """;

  private final Map<Long, List<Integer>> byTable = new HashMap<>();

  private WritingTransactions() {}

  public static WritingTransactions read(PostgresSession session) {
    WritingTransactions writing = new WritingTransactions();
    session.list(
        QUERY,
        row ->
            writing
                .byTable
                .computeIfAbsent(row.getLong(1), table -> new ArrayList<>())
                .add((int) row.getLong(2)));
    return writing;
  }

  public int[] of(Collection<Long> tables) {
    return tables.stream()
        .flatMap(table -> byTable.getOrDefault(table, List.of()).stream())
        .mapToInt(xid -> xid)
        .distinct()
        .toArray();
  }
}
