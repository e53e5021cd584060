package io.walhouse.standalone.status;

import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import io.walhouse.contract.TableHold;
import org.jspecify.annotations.Nullable;

/**
 * A {@link TableHold} in the status' JSON.
 *
 * @param connector the source's name, where there are several
 */
@JsonNaming(SnakeCaseStrategy.class)
record HoldReport(
    @Nullable String connector,
    String table,
    @Nullable String destination,
    String what,
    String fix,
    @Nullable String row,
    long since,
    long waitingChanges) {

  static HoldReport of(@Nullable String connector, TableHold hold) {
    return new HoldReport(
        connector,
        hold.table().toString(),
        hold.destination(),
        hold.what(),
        hold.fix(),
        hold.row(),
        hold.sinceMillis(),
        hold.waitingChanges());
  }
}
