package io.walhouse.standalone.cli;

import io.walhouse.standalone.check.Cluster;
import io.walhouse.standalone.check.Deployment;
import io.walhouse.standalone.config.Connectors;
import io.walhouse.standalone.config.Environment;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Finds a whole pipeline, source and sink: in the environment, in files, or in a Connect cluster.
 */
final class PipelineOptions {
  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      description =
          "The connector JSON that `run` takes, once for each file. With --connect, it replaces the cluster's settings.")
  private List<Path> files = List.of();

  @Option(
      names = "--sink",
      paramLabel = "NAME",
      description = "The sink connector, if several in that cluster read the source's topics.")
  private @Nullable String sink;

  @Mixin private ConnectOptions connect = new ConnectOptions();

  Deployment deployment() {
    Environment environment = Environment.load();
    Cluster cluster = connect.cluster(sink);
    return new Deployment(
        cluster == null || !files.isEmpty()
            ? Connectors.of(files, environment)
            : cluster.connectors(),
        cluster,
        environment);
  }
}
