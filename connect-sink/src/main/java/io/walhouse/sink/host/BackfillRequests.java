package io.walhouse.sink.host;

import io.walhouse.contract.TableName;

/**
 * Has the source backfill a table. The sink asks, on the thread that calls {@code put}, when a
 * destination has missed changes, and again after each restart until the table's BEGIN arrives.
 */
public interface BackfillRequests {
  void request(TableName table);
}
