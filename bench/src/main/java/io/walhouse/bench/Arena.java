package io.walhouse.bench;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a contender is given for one trial: the work, and servers that nothing else uses. */
record Arena(Work work, PostgresDatabase source, ClickHouseDatabase target)
    implements AutoCloseable {
  // No background work of Postgres shall fall into the time of one contender and not another.
  private static final Map<String, String> QUIET_POSTGRES =
      Map.of("autovacuum", "off", "checkpoint_timeout", "1d", "max_wal_size", "100GB");

  /** Starts the servers, and creates the empty tables in Postgres. */
  static Arena open(Work work) {
    PostgresDatabase source = PostgresServer.start(QUIET_POSTGRES).createDatabase();
    work.shape().create(source);
    return new Arena(work, source, ClickHouseServer.start().createDatabase());
  }

  /** The same rows for another ClickHouse, without the traces of an earlier copy. */
  Arena again(ClickHouseServer clickHouse) {
    Waits.await("idle slots")
        .until(() -> source.query("SELECT FROM pg_replication_slots WHERE active").isEmpty());
    source.execute(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
        "DROP PUBLICATION IF EXISTS " + source.name());
    return new Arena(work, source, clickHouse.createDatabase());
  }

  String table() {
    return work.shape().table();
  }

  /** {@link #table} comes first. */
  List<String> tables() {
    return work.shape().tables(source);
  }

  /** Writes the backlog, or the rows to copy. */
  void fill() {
    work.load().write(source, work.size());
    if (work.load().isBacklog()) {
      work.shape().addSentinel(source);
    } else {
      source.execute("VACUUM ANALYZE");
    }
    source.execute("CHECKPOINT");
  }

  /** The source as arguments of a ClickHouse engine or table function. */
  String sourceArguments(String... beforeUser) {
    PostgresServer server = source.server();
    var arguments = new ArrayList<>(List.of(server.host() + ":" + server.port(), source.name()));
    arguments.addAll(List.of(beforeUser));
    arguments.addAll(List.of(server.user(), server.password()));
    return "'" + String.join("', '", arguments) + "'";
  }

  @Override
  public void close() {
    target.server().close();
    source.server().close();
  }
}
