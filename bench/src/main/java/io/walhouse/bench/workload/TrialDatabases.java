package io.walhouse.bench.workload;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a pipeline is given for one trial: the work, and servers that nothing else uses. */
public record TrialDatabases(Workload workload, PostgresDatabase source, ClickHouseDatabase target)
    implements AutoCloseable {
  // Vacuum and checkpoints are off, because they would slow some trials and not others.
  private static final Map<String, String> QUIET_POSTGRES =
      Map.of("autovacuum", "off", "checkpoint_timeout", "1d", "max_wal_size", "100GB");

  /** Starts the servers, and creates the empty tables in Postgres. */
  public static TrialDatabases open(Workload workload) {
    PostgresDatabase source = PostgresServer.start(QUIET_POSTGRES).createDatabase();
    workload.shape().create(source);
    return new TrialDatabases(workload, source, ClickHouseServer.start().createDatabase());
  }

  /** The same rows for another ClickHouse, without the traces of an earlier copy. */
  public TrialDatabases withNewClickHouse(ClickHouseServer clickHouse) {
    Waits.await("idle slots")
        .until(() -> source.query("SELECT FROM pg_replication_slots WHERE active").isEmpty());
    source.execute(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
        "DROP PUBLICATION IF EXISTS " + source.name());
    return new TrialDatabases(workload, source, clickHouse.createDatabase());
  }

  public String table() {
    return workload.shape().table();
  }

  /** {@link #table} comes first. */
  public List<String> tables() {
    return workload.shape().tables(source);
  }

  /** Writes the backlog, or the rows to copy. */
  public void fill() {
    workload.pattern().write(source, workload.size());
    if (workload.pattern().isBacklog()) {
      workload.shape().addSentinel(source);
    } else {
      source.execute("VACUUM ANALYZE");
    }
    source.execute("CHECKPOINT");
  }

  /** The source as arguments of a ClickHouse engine or table function. */
  public String sourceArguments(String... beforeUser) {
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
