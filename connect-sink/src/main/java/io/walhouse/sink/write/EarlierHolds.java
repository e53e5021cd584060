package io.walhouse.sink.write;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.hold.HoldsTable;
import io.walhouse.sink.hold.StoredHold;

/**
 * Keeps a renamed table's changes in order. They come from another topic, whose task knows nothing
 * of a hold on the old one.
 */
final class EarlierHolds {
  private EarlierHolds() {}

  /** Throws if the destination has held the table under another name since before a time. */
  static void require(
      ClickHouseClient server,
      String sink,
      Shape shape,
      ClickHouseTableName destination,
      long beforeMillis) {
    TableOrigin origin = shape.origin();
    if (origin.alias() == null) {
      return;
    }
    for (StoredHold hold : new HoldsTable(server).open(sink)) {
      TableOrigin held = hold.shape().origin();
      if (hold.sinceMillis() < beforeMillis
          && hold.destination().equals(destination)
          && held.isSameTable(origin)
          && !held.table().equals(origin.table())) {
        throw new ActionableException(
            "%s waits for the changes that it had under the name %s. %s"
                .formatted(origin.table(), held.table(), hold.status().what()),
            hold.status().fix());
      }
    }
  }
}
