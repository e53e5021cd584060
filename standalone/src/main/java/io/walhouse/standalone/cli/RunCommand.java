package io.walhouse.standalone.cli;

import io.walhouse.standalone.check.ClickHouseGrants;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.http.HttpEndpoint;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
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

  @Parameters(
      paramLabel = "FILE",
      description =
          "Connector JSON, as Kafka Connect's REST API takes it: one sink, and one or more sources.")
  private List<Path> files = List.of();

  @Override
  public Integer call() {
    Environment environment = Environment.load();
    ProcessSettings connectors = ProcessSettings.of(files, environment);
    ConnectorSettings.review(connectors.all());
    ClickHouseGrants.warnSoon(connectors);
    return new ReplicationService(connectors, environment).run(HttpEndpoint.of(environment));
  }
}
