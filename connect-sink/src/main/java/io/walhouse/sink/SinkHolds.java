package io.walhouse.sink;

import io.walhouse.contract.TableHold;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.write.StoredTrouble;
import java.util.List;

/** Tells which tables a sink holds, for commands that run outside its process. */
public final class SinkHolds {
  private SinkHolds() {}

  /** The holds of all tasks of the sink connector with this name, oldest first. */
  public static List<TableHold> read(ClickHouseClient server, String sink) {
    return StoredTrouble.holds(server, sink);
  }
}
