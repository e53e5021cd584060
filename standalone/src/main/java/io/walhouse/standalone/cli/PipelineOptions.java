package io.walhouse.standalone.cli;

import io.walhouse.contract.ActionableException;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.control.ConnectSourceControl;
import io.walhouse.standalone.deployment.ConnectDeployment;
import io.walhouse.standalone.deployment.Deployment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Finds whole pipelines, each a source and its sink: in the environment, in files, or in a Connect
 * cluster.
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

  /** One for each source. */
  List<Deployment> deployments() {
    Environment environment = Environment.load();
    List<ConnectSourceControl> sources = connect.sources();
    if (sources.isEmpty()) {
      return ProcessSettings.of(files, environment).bySource(connect.connector()).stream()
          .map(pipeline -> new Deployment(pipeline, null, environment))
          .toList();
    }
    List<ProcessSettings> given =
        files.isEmpty() ? List.of() : ProcessSettings.of(files, environment).bySource(null);
    List<Deployment> deployments = new ArrayList<>();
    for (ConnectSourceControl source : ConnectDeployment.readBy(sink, sources)) {
      // One file for one source needs no matching name.
      Optional<ProcessSettings> own =
          given.stream()
              .filter(
                  pipeline ->
                      (given.size() == 1 && sources.size() == 1)
                          || pipeline.postgres().name().equals(source.name()))
              .findFirst();
      if (own.isPresent() || given.isEmpty()) {
        ConnectDeployment cluster = new ConnectDeployment(source, sink);
        deployments.add(new Deployment(own.orElseGet(cluster::connectors), cluster, environment));
      }
    }
    if (deployments.isEmpty()) {
      throw new ActionableException(
          "None of the cluster's sources "
              + sources.stream().map(ConnectSourceControl::name).toList()
              + " goes with --config and --sink.",
          "Name one with --connector, and give its file the same name.");
    }
    return deployments;
  }
}
