package io.walhouse.sink.hold;

import io.walhouse.contract.Change;
import io.walhouse.contract.RowVersion;

/**
 * One change that waits for a held table.
 *
 * @param number its place in the backlog, from 1
 * @param version the change's own, or the one that the sink gave to a change of another source
 */
public record BacklogEntry(long number, RowVersion version, Change change) {
  BacklogEntry with(Change other) {
    return new BacklogEntry(number, version, other);
  }
}
