package io.walhouse.standalone.cli;

import io.walhouse.diagnostics.check.ClickHouseGrants;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.http.HttpEndpoint;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code walhouse run}. */
@Command(
    name = "run",
    description =
        "Replicates until it is stopped. Without files it reads the environment and .env.",
    footer = {
      "",
      "Examples:",
      "  walhouse run",
      "  walhouse run postgres-source.json clickhouse-sink.json"
    })
public final class RunCommand implements Callable<Integer> {

  /** The sink itself reports the privileges that a start lacks, so the check comes after that. */
  private static final int GRANT_CHECK_DELAY_SECONDS = 5;

  @Parameters(
      paramLabel = "FILE",
      description =
          "Connector JSON, as Kafka Connect's REST API takes it: one sink, and one or more sources.")
  private List<Path> files = List.of();

  @Override
  public Integer call() {
    Environment environment = Environment.load();
    ProcessSettings connectors = ProcessSettings.of(files, environment);
    ConnectorSettings.validateAll(connectors.all());
    CompletableFuture.delayedExecutor(GRANT_CHECK_DELAY_SECONDS, TimeUnit.SECONDS)
        .execute(() -> warnOfMissingGrants(connectors.sink()));
    ReplicationService service =
        new ReplicationService(connectors.withPinnedMappers(), environment);
    MapperReloader.start(
        connectors,
        () -> files.isEmpty() ? ProcessSettings.of(files, environment) : connectors,
        service.pipelines(),
        environment);
    return service.run(HttpEndpoint.of(environment));
  }

  private static void warnOfMissingGrants(ConnectorSettings sink) {
    Logger log = LoggerFactory.getLogger(RunCommand.class);
    try (ClickHouseClient server = sink.clickHouseClient()) {
      ClickHouseGrants.warningsForStandalone(server)
          .forEach(warning -> log.warn("{}", warning.getMessage()));
    } catch (RequestRefusedException | ServerUnavailableException e) {
      log.debug("The privileges in ClickHouse were not checked", e);
    }
  }
}
