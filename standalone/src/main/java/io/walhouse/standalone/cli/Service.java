package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.standalone.api.BackfillApi;
import io.walhouse.standalone.config.Connectors;
import io.walhouse.standalone.engine.Host;
import io.walhouse.standalone.http.Endpoint;
import io.walhouse.standalone.http.Router;
import io.walhouse.standalone.http.Web;
import io.walhouse.standalone.state.LiveState;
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

  private final List<Host> hosts;
  private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();

  private Service(List<Host> hosts) {
    this.hosts = hosts;
  }

  static int run(Connectors connectors, Endpoint endpoint) throws InterruptedException {
    List<Host> hosts =
        connectors.sources().stream().map(source -> new Host(source, connectors.sink())).toList();
    Router router = new Router();
    new BackfillApi(new LiveState(hosts)).addTo(router);
    Web.start(endpoint, router);
    return new Service(hosts).run();
  }

  private int run() throws InterruptedException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::stopOnSignal));
    hosts.forEach(Host::start);
    int code = 0;
    try {
      CompletableFuture.anyOf(ends()).get();
    } catch (ExecutionException e) {
      code =
          Failures.report(requireNonNull(e.getCause()), new PrintWriter(System.err, true, UTF_8));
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
