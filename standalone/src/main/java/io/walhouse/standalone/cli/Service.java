package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.standalone.api.BackfillApi;
import io.walhouse.standalone.config.Connectors;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.engine.Host;
import io.walhouse.standalone.http.Endpoint;
import io.walhouse.standalone.http.Router;
import io.walhouse.standalone.http.Web;
import io.walhouse.standalone.metrics.Metrics;
import io.walhouse.standalone.metrics.PipelineMeters;
import io.walhouse.standalone.nats.NatsMeters;
import io.walhouse.standalone.state.LiveState;
import io.walhouse.standalone.status.DeadLetterApi;
import io.walhouse.standalone.status.Monitor;
import io.walhouse.standalone.status.StatusApi;
import io.walhouse.standalone.tracker.ErrorTracker;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life of a replicating process: its hosts, its HTTP server, and an orderly end on SIGTERM. */
final class Service {
  private static final Logger LOG = LoggerFactory.getLogger(Service.class);
  private static final Duration STOP_PATIENCE = Duration.ofSeconds(15);

  private final Connectors connectors;
  private final ErrorTracker tracker;
  private final List<Host> hosts;
  private final Metrics metrics = new Metrics();
  private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();

  Service(Connectors connectors, Environment environment) {
    this.connectors = connectors;
    tracker = ErrorTracker.of(environment);
    hosts =
        connectors.sources().stream().map(source -> new Host(source, connectors.sink())).toList();
  }

  /** One for each source, in their order. */
  List<Host> hosts() {
    return hosts;
  }

  /** Where a command adds meters of its own, before {@link #run}. */
  Metrics metrics() {
    return metrics;
  }

  /** Returns the exit code. */
  int run(Endpoint endpoint) throws InterruptedException {
    Monitor monitor = Monitor.start(connectors.sources(), hosts);
    Router router = new Router();
    if (monitor.hasPostgres()) {
      new BackfillApi(new LiveState(hosts)).addTo(router);
    }
    new StatusApi(monitor).addTo(router);
    new DeadLetterApi(connectors.sink()).addTo(router);
    metrics.add(meters -> PipelineMeters.write(monitor.read(), meters));
    metrics.add(meters -> NatsMeters.write(hosts, meters));
    metrics.addTo(router);
    Web.start(endpoint, router);
    return replicate();
  }

  private int replicate() throws InterruptedException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::stopOnSignal));
    hosts.forEach(Host::start);
    int code = 0;
    try {
      CompletableFuture.anyOf(ends()).get();
    } catch (ExecutionException e) {
      Throwable failure = requireNonNull(e.getCause());
      code = Failures.report(failure, new PrintWriter(System.err, true, UTF_8));
      tracker.report(failure);
    }
    hosts.forEach(Host::stop);
    CompletableFuture.allOf(ends())
        .handle((done, failure) -> true)
        .completeOnTimeout(false, STOP_PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .join();
    exitCode.complete(code);
    return code;
  }

  private CompletableFuture<?>[] ends() {
    return hosts.stream().map(Host::end).toArray(CompletableFuture[]::new);
  }

  /**
   * Only halting gives a signal's shutdown an exit code of our choice. What is unsent is replayed.
   */
  private void stopOnSignal() {
    if (!exitCode.isDone()) {
      LOG.info("Stopping");
      hosts.forEach(Host::stop);
    }
    Runtime.getRuntime()
        .halt(exitCode.completeOnTimeout(0, STOP_PATIENCE.toSeconds(), TimeUnit.SECONDS).join());
  }
}
