package io.walhouse.sink.client;

import java.util.Optional;

/** How many replicas a ReplicatedMergeTree table has, by Keeper. */
record ReplicaCounts(int total, int active) {
  /** Empty for any other table, which takes no privilege to learn. */
  static Optional<ReplicaCounts> of(ServerConnection server, NamedTable table) {
    String where = " WHERE " + table.inSystemTable();
    if (server
        .query("SELECT 1 FROM system.tables" + where + " AND engine LIKE 'Replicated%'")
        .isEmpty()) {
      return Optional.empty();
    }
    Optional<ReplicaCounts> counts =
        server.query("SELECT total_replicas, active_replicas FROM system.replicas" + where).stream()
            .findFirst()
            .map(
                row ->
                    new ReplicaCounts(Integer.parseInt(row.get(0)), Integer.parseInt(row.get(1))));
    // A replica that has lost Keeper reports none.
    if (counts.filter(found -> found.total > 0).isEmpty()) {
      throw ServerUnavailableException.busy(
          "ClickHouse cannot tell the replicas of " + table.quoted() + " now.");
    }
    return counts;
  }

  int majority() {
    return total / 2 + 1;
  }
}
