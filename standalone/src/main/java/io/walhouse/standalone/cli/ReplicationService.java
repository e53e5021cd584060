package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.standalone.backfill.BackfillApi;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.control.EmbeddedSourceControl;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import io.walhouse.standalone.http.HttpEndpoint;
import io.walhouse.standalone.http.HttpRouter;
import io.walhouse.standalone.http.WebServer;
import io.walhouse.standalone.logging.Logging;
import io.walhouse.standalone.metrics.MetricsApi;
import io.walhouse.standalone.metrics.PipelineMeters;
import io.walhouse.standalone.nats.NatsMeters;
import io.walhouse.standalone.sentry.SentryReporter;
import io.walhouse.standalone.status.DeadLetterApi;
import io.walhouse.standalone.status.FailureFile;
import io.walhouse.standalone.status.PipelineMonitor;
import io.walhouse.standalone.status.StatusApi;
import io.walhouse.standalone.wait.WaitApi;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of a replicating process: its pipelines, its HTTP server, and an orderly end on SIGTERM.
 */
final class ReplicationService {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicationService.class);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(15);

  private final ProcessSettings connectors;
  private final Environment environment;
  private final SentryReporter sentry;
  private final List<EmbeddedPipeline> pipelines;
  private final MetricsApi metrics = new MetricsApi();
  private final CompletableFuture<Boolean> finished = new CompletableFuture<>();
  private final Map<String, Throwable> unprinted = new LinkedHashMap<>();
  private volatile int exitCode;

  ReplicationService(ProcessSettings connectors, Environment environment) {
    this.connectors = connectors;
    this.environment = environment;
    sentry = SentryReporter.of(environment);
    pipelines =
        connectors.sources().stream()
            .map(source -> new EmbeddedPipeline(source, connectors.sink()))
            .toList();
  }

  /** One for each source, in their order. */
  List<EmbeddedPipeline> pipelines() {
    return pipelines;
  }

  /** Where a command adds meters of its own, before {@link #run}. */
  MetricsApi metrics() {
    return metrics;
  }

  /** Returns the exit code. */
  int run(HttpEndpoint endpoint) {
    PipelineMonitor monitor = PipelineMonitor.start(pipelines, connectors.sink(), sentry::report);
    HttpRouter router = new HttpRouter();
    List<EmbeddedSourceControl> states =
        pipelines.stream()
            .filter(pipeline -> pipeline.source().isPostgresSource())
            .map(EmbeddedSourceControl::new)
            .toList();
    if (!states.isEmpty()) {
      new BackfillApi(states).addTo(router);
      new WaitApi(connectors, environment).addTo(router);
    }
    new StatusApi(monitor).addTo(router);
    new DeadLetterApi(connectors.sink()).addTo(router);
    metrics.add(meters -> PipelineMeters.write(monitor, meters));
    metrics.add(meters -> NatsMeters.write(pipelines, meters));
    metrics.addTo(router);
    WebServer server = WebServer.start(endpoint, router);
    FailureFile failureFile = new FailureFile(endpoint);
    failureFile.delete();
    replicate(monitor, failureFile);
    if (exitCode != 0) {
      server.awaitReplies();
    }
    printFailures();
    finished.complete(true);
    return exitCode;
  }

  /** The end of one pipeline stops the others, and each may still fail while it stops. */
  private void replicate(PipelineMonitor monitor, FailureFile failureFile) {
    Runtime.getRuntime()
        .addShutdownHook(DaemonThreads.named("walhouse-stop").newThread(this::stopOnSignal));
    CompletableFuture<?>[] ends =
        pipelines.stream()
            .map(
                pipeline ->
                    pipeline
                        .end()
                        .exceptionally(
                            failure ->
                                report(pipeline.source().name(), failure, monitor, failureFile)))
            .toArray(CompletableFuture[]::new);
    pipelines.forEach(EmbeddedPipeline::start);
    CompletableFuture.anyOf(ends).join();
    pipelines.forEach(EmbeddedPipeline::stop);
    awaitBriefly(CompletableFuture.allOf(ends));
  }

  private synchronized @Nullable Void report(
      String source, Throwable failure, PipelineMonitor monitor, FailureFile failureFile) {
    exitCode = 1;
    unprinted.put(pipelines.size() > 1 ? "Source " + source + ": " : "", failure);
    monitor.fail(source, FailurePrinter.describe(failure));
    failureFile.write(monitor);
    sentry.report(failure);
    return null;
  }

  /** They end the log: what the threads that are being stopped still say would mislead. */
  private synchronized void printFailures() {
    Logging.silenceAllBut(FailurePrinter.class);
    unprinted.forEach(
        (subject, failure) ->
            FailurePrinter.report(subject, failure, new PrintWriter(System.err, true, UTF_8)));
    unprinted.clear();
  }

  private static void awaitBriefly(CompletableFuture<?> end) {
    end.handle((done, failure) -> true)
        .completeOnTimeout(false, STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
        .join();
  }

  /**
   * Only halting gives a signal's shutdown an exit code of our choice. What is unsent is replayed.
   */
  private void stopOnSignal() {
    if (!finished.isDone()) {
      LOG.info("Stopping");
      pipelines.forEach(EmbeddedPipeline::stop);
    }
    awaitBriefly(finished);
    printFailures();
    Runtime.getRuntime().halt(exitCode);
  }
}
