package io.walhouse.testkit.replicas;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * What a statement does on the replica that gets it, and when the other sees that. The rules and
 * the error codes are those of ClickHouse's documentation and source.
 */
final class ReplicationRules {
  /** The default of Keeper's clients and of ZooKeeper's {@code jute.maxbuffer}. */
  private static final int KEEPER_BYTES = 1 << 20;

  private static final String DEFAULT_PATH = "/clickhouse/tables/{uuid}/{shard}";

  private final boolean cloud;
  private final ReplicationLog log;
  private final SystemTables system;

  ReplicationRules(ReplicaMode mode, ReplicationLog log, SystemTables system) {
    cloud = mode == ReplicaMode.CLOUD;
    this.log = log;
    this.system = system;
  }

  Response run(Replica replica, Request request) {
    Statement statement = new Statement(request.sql(), request.database());
    if (cloud && request.setting("select_sequential_consistency", "0").equals("1")) {
      // Any of the names may be that of a view, which reads other tables of its database.
      Set<String> databases = statement.read().stream().map(Table::database).collect(toSet());
      log.apply(replica, entry -> databases.contains(entry.table.database()));
    }
    return switch (statement.verb()) {
      case "SELECT", "WITH" -> replica.send(request.with(system.rewrite(statement, replica)));
      case "INSERT" -> insert(replica, request, statement);
      case "SYSTEM" -> command(replica, request, statement);
      case "CREATE", "DROP", "RENAME", "EXCHANGE", "ALTER", "DELETE", "TRUNCATE", "OPTIMIZE" ->
          ddl(replica, request, statement);
      default -> replica.send(request);
    };
  }

  private Response insert(Replica replica, Request request, Statement statement) {
    Table table = statement.target();
    if (system.plainTables.contains(table)) {
      return replica.send(request);
    }
    String wanted = cloud ? "0" : request.setting("insert_quorum", "0");
    long quorum = wanted.equals("auto") ? system.total() / 2 + 1 : Long.parseLong(wanted);
    if (system.active() < quorum) {
      return Response.error(285, "Number of alive replicas is less than requested quorum");
    }
    Request rows = request;
    Optional<Integer> query = statement.insertedQuery();
    if (query.isPresent()) {
      String select = statement.from(query.get()) + " FORMAT " + InsertedRows.FORMAT;
      Response result = replica.send(request.with(select).without("x-clickhouse-format"));
      if (result.failed()) {
        return result;
      }
      rows = InsertedRows.of(request.detached(), statement.before(query.get()), result.body());
    }
    Response response = write(replica, rows, table, quorum > 1);
    return wanted.equals("auto") && quorum == 1 && !response.failed()
        ? Response.error(319, "Unknown quorum status: no other replica has confirmed the part")
        : response;
  }

  private Response write(Replica replica, Request rows, Table table, boolean waits) {
    return log.locking(
        List.of(table),
        () -> {
          Response response = replica.send(rows);
          if (!response.missedSession()) {
            Replica other = log.other(replica);
            other.log.add(new Replica.Entry(table, rows, true));
            if (waits || response.failed()) {
              log.apply(other, entry -> entry.table.equals(table));
            }
          }
          return response;
        });
  }

  private Response command(Replica replica, Request request, Statement statement) {
    if (!statement.isAbout("REPLICA")) {
      return replica.send(request);
    }
    Table table = statement.target();
    Response session = replica.send(request.with("SELECT 1"));
    if (session.failed()) {
      return session;
    }
    if (system.plainTables.contains(table)) {
      return Response.error(36, "Table " + table + " is not replicated");
    }
    return log.apply(replica, entry -> entry.table.equals(table))
        ? session.withoutBody()
        : Response.error(159, "SYNC REPLICA " + table + ": command timed out");
  }

  private Response ddl(Replica replica, Request request, Statement written) {
    Table target = written.target();
    boolean byDatabase =
        !target.name().isEmpty() && system.replicatedDatabases.contains(target.database());
    Optional<Integer> onCluster = written.find("ON", "CLUSTER");
    String cluster = onCluster.map(at -> written.unquoted(at + 2)).orElse(target.database());
    if (onCluster.isPresent() && !system.isCluster(cluster)) {
      return Response.error(701, "Requested cluster '" + cluster + "' not found");
    }
    if (byDatabase && !cloud && !cluster.equals(target.database())) {
      return Response.error(80, "ON CLUSTER is not allowed for Replicated database");
    }
    Statement statement = onCluster.map(at -> written.replacing(at, 3, "")).orElse(written);
    boolean assisted = cloud || request.setting(ReplicaSet.REPLICATE_DDL, "0").equals("1");
    if (statement.verb().equals("CREATE")) {
      if ((byDatabase || cloud) && hasOwnPath(statement)) {
        return Response.error(
            36, "It's not allowed to specify explicit zookeeper_path and replica_name");
      }
      statement = withPlainEngine(statement, assisted);
    }
    boolean inTableLog =
        statement.verb().matches("ALTER|DELETE|TRUNCATE|OPTIMIZE")
            && !system.plainTables.contains(target)
            && statement.find("SETTING").or(() -> written.find("MODIFY", "QUERY")).isEmpty();
    if (!inTableLog && !byDatabase && !assisted && onCluster.isEmpty()) {
      return replica.send(request.with(statement.toString()));
    }
    if (request.sql().length() >= KEEPER_BYTES) {
      return Response.error(999, "Coordination error: Connection loss");
    }
    return onBoth(replica, request.with(statement.toString()), statement, inTableLog);
  }

  /** Runs DDL after all earlier writes to its tables, and waits as long as its settings say. */
  private Response onBoth(
      Replica replica, Request request, Statement statement, boolean inTableLog) {
    Replica other = log.other(replica);
    Table target = statement.target();
    if (statement.isAbout("DATABASE") || statement.isAbout("MATERIALIZED")) {
      List.of(replica, other)
          .forEach(
              each -> log.apply(each, entry -> entry.table.database().equals(target.database())));
    }
    List<Table> tables = new ArrayList<>(statement.changed());
    if (statement.verb().equals("ALTER")) {
      tables.addAll(statement.read());
    }
    String waits = inTableLog ? tableWait(request, statement) : databaseWait(request);
    return log.locking(
        tables,
        () -> {
          log.apply(replica, entry -> tables.contains(entry.table));
          Response response = replica.send(request);
          if (response.failed()) {
            return response;
          }
          other.log.add(new Replica.Entry(target, request, false));
          if (waits.matches("[23]")) {
            log.apply(other, entry -> tables.contains(entry.table));
          }
          if (!waits.equals("2") || other.state != Replica.State.INACTIVE) {
            return response;
          }
          return inTableLog
              ? Response.error(341, "Not finished because some replicas are inactive right now")
              : Response.error(159, "Distributed DDL task is not finished on 1 of 2 hosts");
        });
  }

  /** 2 waits for every replica, and 3 for the active ones, which only Cloud can. */
  private String tableWait(Request request, Statement statement) {
    String waits =
        statement.verb().equals("DELETE")
            ? request.setting("lightweight_deletes_sync", "2")
            : request.setting("alter_sync", "1");
    return waits.equals("3") && !cloud ? "2" : waits;
  }

  private static String databaseWait(Request request) {
    return request.setting("distributed_ddl_output_mode", "").endsWith("only_active") ? "3" : "2";
  }

  private static boolean hasOwnPath(Statement create) {
    return !create.isAbout("DATABASE")
        && create
            .find("ENGINE", "=")
            .filter(at -> create.token(at + 2).startsWith("Replicated") && hasPath(create, at + 2))
            .filter(at -> !create.unquoted(at + 4).equals(DEFAULT_PATH))
            .isPresent();
  }

  private static boolean hasPath(Statement create, int engine) {
    return create.token(engine + 1).equals("(") && create.token(engine + 2).startsWith("'");
  }

  /** Notes whether the new object is replicated, and gives a table one UUID on both engines. */
  private Statement withPlainEngine(Statement create, boolean assisted) {
    Table target = create.target();
    int at = create.find("ENGINE", "=").map(keyword -> keyword + 2).orElse(-1);
    String engine = create.token(at);
    if (create.isAbout("DATABASE")) {
      if (engine.equals("Replicated") || (assisted && engine.isEmpty())) {
        system.replicatedDatabases.add(target.database());
      }
      return engine.equals("Replicated")
          ? new Statement(create.before(at - 2), target.database())
          : create;
    }
    Statement plain = create;
    if (engine.startsWith("Replicated")) {
      if (hasPath(create, at)) {
        plain = plain.replacing(at + 2, create.token(at + 5).equals(",") ? 4 : 3, "");
      }
      plain = plain.replacing(at, 1, engine.substring("Replicated".length()));
    }
    if (engine.matches("(?!Replicated).*MergeTree") && !assisted) {
      system.plainTables.add(target);
    } else {
      system.plainTables.remove(target);
    }
    return create.isAbout("TABLE")
        ? plain.replacing(plain.afterTarget(), 0, "UUID '" + UUID.randomUUID() + "'")
        : plain;
  }
}
