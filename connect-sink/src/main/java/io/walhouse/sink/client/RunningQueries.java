package io.walhouse.sink.client;

import static io.walhouse.sink.client.ClickHouseSql.literal;

import java.util.List;
import java.util.Optional;

/**
 * Finds running queries. Each server lists only its own, and the question may reach another server
 * than the query did.
 *
 * @param cluster all servers that may run one, or empty
 * @param balanced requests to one address may reach different servers
 */
record RunningQueries(String cluster, boolean balanced) {
  static final RunningQueries OF_ONE_SERVER = new RunningQueries("", false);

  private static final int PROBES_OF_A_BALANCER = 3;

  enum Status {
    RUNNING,
    GONE,
    /** It may run on a server that cannot be asked. */
    UNKNOWN
  }

  /**
   * The ids of those that meet a condition on system.processes, on all servers that can be asked.
   */
  List<String> ids(ServerConnection server, String condition) {
    return everywhere(server, condition).orElseGet(() -> here(server, condition));
  }

  /** For the watchdog. A query counts as gone if its address does not answer. */
  Status status(ServerConnection server, String id) {
    String condition = "query_id = " + literal(id);
    for (int probe = 0; probe < (balanced ? PROBES_OF_A_BALANCER : 1); probe++) {
      try {
        if (!here(server, condition).isEmpty()) {
          return Status.RUNNING;
        }
        return balanced ? statusElsewhere(server, condition) : Status.GONE;
      } catch (RequestRefusedException e) {
        return Status.GONE;
      } catch (ServerUnavailableException e) {
        // The balancer may have picked a server that has just failed.
      }
    }
    return Status.GONE;
  }

  private Status statusElsewhere(ServerConnection server, String condition) {
    return everywhere(server, condition)
        .map(ids -> ids.isEmpty() ? Status.GONE : Status.RUNNING)
        .orElse(Status.UNKNOWN);
  }

  private static List<String> here(ServerConnection server, String condition) {
    return ask(server, "system.processes WHERE query_id != queryID() AND " + condition);
  }

  /** Empty without a cluster, or if it cannot be queried. */
  private Optional<List<String>> everywhere(ServerConnection server, String condition) {
    if (cluster.isEmpty()) {
      return Optional.empty();
    }
    String source =
        "clusterAllReplicas(%s, system.processes) WHERE is_initial_query AND query_id != initialQueryID() AND %s SETTINGS skip_unavailable_shards = 1";
    try {
      return Optional.of(ask(server, source.formatted(literal(cluster), condition)));
    } catch (RequestRefusedException | ServerUnavailableException e) {
      return Optional.empty();
    }
  }

  private static List<String> ask(ServerConnection server, String source) {
    return server.probe("SELECT query_id FROM " + source).stream().map(row -> row.get(0)).toList();
  }
}
