package io.walhouse.sink.write;

import io.walhouse.contract.TableHold;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.hold.BacklogTable;
import io.walhouse.sink.hold.HoldsTable;
import io.walhouse.sink.hold.StoredHold;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Reads from ClickHouse which tables a sink holds, for commands that run outside its process. */
public final class StoredTrouble {
  private StoredTrouble() {}

  /**
   * Those of all its tasks, oldest first. Whoever drops a backlog ends its hold, even one that no
   * task looks after.
   */
  public static List<TableHold> holds(ClickHouseClient server, String sink) {
    List<TableHold> holds = new ArrayList<>();
    for (StoredHold hold : new HoldsTable(server).open(sink)) {
      if (new BacklogTable(server, hold).exists()) {
        holds.add(hold.report(hold.status().waiting()));
      }
    }
    ShellCommands commands = new ShellCommands();
    for (LinkPosition position : new LinksTable(server).read().values()) {
      if (position.sink().equals(sink) && position.state() == LinkPosition.State.BROKEN) {
        commands.learn(position.origin(), position.source());
        holds.add(MissingRecords.holdOf(position.origin(), commands, position.millis()));
      }
    }
    holds.sort(Comparator.comparingLong(TableHold::sinceMillis));
    return holds;
  }
}
