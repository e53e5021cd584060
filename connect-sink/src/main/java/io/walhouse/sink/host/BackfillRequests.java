package io.walhouse.sink.host;

import io.walhouse.contract.TableName;

/**
 * A task context that can have the source copy a table. The sink asks, on the thread that calls
 * {@code put}, when a destination has missed changes, and again after each restart until the
 * table's BEGIN arrives.
 */
public interface BackfillRequests {
  void request(TableName table);
}
