package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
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
  private final CompletableFuture<Boolean> over = new CompletableFuture<>();
  private volatile int exitCode;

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
  int run(Endpoint endpoint) {
    Monitor monitor = Monitor.start(hosts);
    Router router = new Router();
    List<LiveState> states =
        hosts.stream()
            .filter(host -> host.source().isPostgresSource())
            .map(LiveState::new)
            .toList();
    if (!states.isEmpty()) {
      new BackfillApi(states).addTo(router);
    }
    new StatusApi(monitor).addTo(router);
    new DeadLetterApi(connectors.sink()).addTo(router);
    metrics.add(meters -> PipelineMeters.write(monitor.read(), meters));
    metrics.add(meters -> NatsMeters.write(hosts, meters));
    metrics.addTo(router);
    Web.start(endpoint, router);
    return replicate();
  }

  /** The end of one host stops the others, and each may still fail while it stops. */
  private int replicate() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::stopOnSignal));
    CompletableFuture<?>[] ends =
        hosts.stream()
            .map(host -> host.end().exceptionally(failure -> report(host, failure)))
            .toArray(CompletableFuture[]::new);
    hosts.forEach(Host::start);
    CompletableFuture.anyOf(ends).join();
    hosts.forEach(Host::stop);
    awaitBriefly(CompletableFuture.allOf(ends));
    over.complete(true);
    return exitCode;
  }

  private synchronized @Nullable Void report(Host host, Throwable failure) {
    String subject = hosts.size() > 1 ? "Source " + host.source().name() + ": " : "";
    exitCode = Failures.report(subject, failure, new PrintWriter(System.err, true, UTF_8));
    tracker.report(failure);
    return null;
  }

  private static void awaitBriefly(CompletableFuture<?> end) {
    end.handle((done, failure) -> true)
        .completeOnTimeout(false, STOP_PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .join();
  }

  /**
   * Only halting gives a signal's shutdown an exit code of our choice. What is unsent is replayed.
   */
  private void stopOnSignal() {
    if (!over.isDone()) {
      LOG.info("Stopping");
      hosts.forEach(Host::stop);
    }
    awaitBriefly(over);
    Runtime.getRuntime().halt(exitCode);
  }
}
