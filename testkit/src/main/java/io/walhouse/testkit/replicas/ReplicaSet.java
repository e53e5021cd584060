package io.walhouse.testkit.replicas;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Unchecked;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Two real engines that behave as replicas, by {@link ReplicationRules}, behind a balancer that
 * sends each request to either.
 */
public final class ReplicaSet implements AutoCloseable {
  /**
   * A parameter for a test's own statements. With it, DDL reaches both replicas and makes
   * replicated tables and databases, so that a test written for one server runs unchanged.
   */
  public static final String REPLICATE_DDL = "replicate_ddl";

  private static final int LONGEST_RUN = 4;

  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final ReplicaMode mode;
  private final int port;
  private final List<Replica> replicas;
  private final ReplicationLog log;
  private final SystemTables system;
  private final ReplicationRules rules;
  private final ScheduledExecutorService fetcher =
      Executors.newSingleThreadScheduledExecutor(ReplicaSet::daemon);
  private volatile Duration lag = Duration.ofMillis(500);
  private volatile @Nullable HttpServer balancer;
  private int last;
  private int run;

  /** The engines are running, and are closed with the set. */
  public ReplicaSet(ReplicaMode mode, int port, List<ClickHouseServer> engines) {
    this.mode = mode;
    this.port = port;
    replicas = engines.stream().map(Replica::new).toList();
    log = new ReplicationLog(mode, replicas);
    system = new SystemTables(mode, replicas);
    rules = new ReplicationRules(mode, log, system);
    var unused = fetcher.scheduleWithFixedDelay(this::fetch, 0, 20, MILLISECONDS);
  }

  public ReplicaMode mode() {
    return mode;
  }

  /** The engine of replica 0 or 1, to see what it holds. */
  public ClickHouseServer engine(int replica) {
    return replicas.get(replica).engine;
  }

  /** How long a write takes to reach the other replica, if nobody waits for it. */
  public void setLag(Duration value) {
    lag = value;
  }

  /** The replica takes no more requests, and what only it has is out of reach. */
  public void deactivate(int replica) {
    log.betweenWrites(() -> replicas.get(replica).state = Replica.State.INACTIVE);
  }

  /** The replica is gone for good, as after SYSTEM DROP REPLICA. */
  public void drop(int replica) {
    log.betweenWrites(() -> replicas.get(replica).state = Replica.State.DROPPED);
  }

  /** The replica returns. If it has missed DDL, it catches up before it serves. */
  public void activate(int index) {
    Replica replica = replicas.get(index);
    log.betweenWrites(
        () -> {
          replica.state = Replica.State.ACTIVE;
          if (!replica.pending(entry -> !entry.rows).isEmpty()) {
            log.apply(replica, entry -> true);
          }
        });
  }

  /** Has {@code version()} give another release. Empty for the real one. */
  public void reportVersion(String version) {
    system.version = version;
  }

  /** The settings with which a test reads its own writes, and everyone else's. */
  public Map<String, String> settingsForTests() {
    return Map.of(
        REPLICATE_DDL,
        "1",
        "alter_sync",
        "2",
        mode == ReplicaMode.CLOUD ? "select_sequential_consistency" : "insert_quorum",
        mode == ReplicaMode.CLOUD ? "1" : String.valueOf(system.active()));
  }

  /** Starts the engines that do not run, and then the balancer. */
  public void launch() {
    engines().stream().filter(engine -> !engine.isAlive()).forEach(ClickHouseServer::restart);
    HttpServer server =
        Unchecked.get(
            () ->
                HttpServer.create(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0));
    server.setExecutor(Executors.newCachedThreadPool(ReplicaSet::daemon));
    server.createContext("/", this::serve);
    server.start();
    balancer = server;
  }

  /** Cuts all connections, and kills both engines. */
  public void kill() {
    stopBalancer();
    log.betweenWrites(() -> engines().forEach(ClickHouseServer::kill));
  }

  public boolean isAlive() {
    return balancer != null && engines().stream().allMatch(ClickHouseServer::isAlive);
  }

  public List<ClickHouseServer> engines() {
    return replicas.stream().map(replica -> replica.engine).toList();
  }

  private void fetch() {
    try {
      if (balancer != null) {
        log.advance(lag);
      }
    } catch (IllegalStateException killed) {
      // The entry stays for the next round.
    }
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response = rules.run(pick(), Request.read(exchange));
      response
          .headers()
          .forEach(
              (name, values) -> {
                if (name.toLowerCase(Locale.ROOT)
                    .matches("x-clickhouse-.*|content-(type|encoding)")) {
                  exchange.getResponseHeaders().put(name, values);
                }
              });
      int length = response.body().length;
      exchange.sendResponseHeaders(response.status(), length == 0 ? -1 : length);
      exchange.getResponseBody().write(response.body());
    }
  }

  /** At random, but never one replica for long, so that no test passes or fails by luck. */
  private synchronized Replica pick() {
    int next = run == LONGEST_RUN ? 1 - last : ThreadLocalRandom.current().nextInt(2);
    run = next == last ? run + 1 : 1;
    last = next;
    return replicas.get(replicas.get(next).isActive() ? next : 1 - next);
  }

  private void stopBalancer() {
    HttpServer server = balancer;
    balancer = null;
    if (server != null) {
      server.stop(0);
    }
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "replica-set");
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public void close() {
    stopBalancer();
    fetcher.shutdownNow();
    engines().forEach(ClickHouseServer::close);
  }
}
