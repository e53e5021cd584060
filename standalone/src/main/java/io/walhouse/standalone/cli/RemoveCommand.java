package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.control.ConnectSourceControl;
import io.walhouse.standalone.remove.RemovableConnector;
import io.walhouse.standalone.remove.RemovableSource;
import io.walhouse.standalone.remove.RemovableStandalone;
import io.walhouse.standalone.remove.SourceRemoval;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code walhouse remove}. */
@Command(
    name = "remove",
    description = {
      "Shows, and with --yes drops, the replication slot, the publication if Walhouse created it, and the stored offset. It drops no data.",
      "Stop `walhouse run` first. A source in Kafka Connect is stopped for you."
    },
    footer = {
      "",
      "Examples:",
      "  walhouse remove",
      "  walhouse remove --yes",
      "  walhouse remove --connect http://localhost:8083 --connector eu --yes",
      "  walhouse remove --connect http://localhost:8083 -c deleted-source.json --yes"
    })
public final class RemoveCommand implements Callable<Integer> {

  @Option(names = "--yes", description = "Drop them. Without this, nothing changes.")
  private boolean confirmed;

  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      description =
          "The connector JSON that `run` takes, once for each file. With --connect, the source's is enough, and is needed if the connector was deleted.")
  private List<Path> files = List.of();

  @Mixin private ConnectOptions connect = new ConnectOptions();

  @Override
  public Integer call() throws InterruptedException {
    PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    List<RemovableSource> sources = sources();
    try {
      if (confirmed) {
        sources.forEach(RemovableSource::requireStoppable);
      }
      List<SourceRemoval> removals =
          sources.stream().map(source -> new SourceRemoval(source, confirmed, out)).toList();
      // Once a slot is really gone, the last source of a shared publication drops that too.
      Set<String> all = removals.stream().map(SourceRemoval::slot).collect(toSet());
      for (SourceRemoval removal : removals) {
        removal.run(confirmed ? Set.of() : all);
      }
    } finally {
      sources.forEach(RemovableSource::close);
    }
    out.println(
        confirmed ? "All tables and rows stay." : "Nothing was changed. To drop these, add --yes.");
    return 0;
  }

  private List<RemovableSource> sources() {
    Environment environment = Environment.load();
    URI cluster = connect.url();
    if (cluster == null) {
      return ProcessSettings.of(files, environment).bySource(connect.connector()).stream()
          .<RemovableSource>map(RemovableStandalone::new)
          .toList();
    }
    if (files.isEmpty()) {
      return List.of(new RemovableConnector(onlySource(), null));
    }
    List<ConnectorSettings> given =
        files.stream()
            .map(file -> ConnectorSettings.read(file, environment))
            .filter(ConnectorSettings::isPostgresSource)
            .toList();
    if (given.isEmpty()) {
      throw new ActionableException(
          "No file holds a PostgresSourceConnector.", "Give the source's JSON with --config.");
    }
    // One file needs no matching name.
    String named = connect.connector();
    return SourceNames.select(given, ConnectorSettings::name, given.size() == 1 ? null : named)
        .stream()
        .<RemovableSource>map(
            file ->
                new RemovableConnector(
                    ConnectSourceControl.in(cluster, requireNonNullElse(named, file.name())).get(0),
                    file))
        .toList();
  }

  /** A cluster may run other people's pipelines, so this command never takes all. */
  private ConnectSourceControl onlySource() {
    List<ConnectSourceControl> found = connect.sources();
    if (found.size() > 1) {
      throw new ActionableException(
          "The cluster has several sources.",
          found.stream()
              .map(ConnectSourceControl::name)
              .collect(joining(", ", "Add --connector with one of: ", ".")));
    }
    return found.get(0);
  }
}
