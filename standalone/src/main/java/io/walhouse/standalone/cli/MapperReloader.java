package io.walhouse.standalone.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.diagnostics.check.PipelineCheck;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.deployment.Deployment;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import io.walhouse.transforms.MapperFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Restarts the pipelines whose mapper file has changed. A file that is broken, or gone, is
 * reported, and the old mapper stays in force.
 */
final class MapperReloader {
  private static final Logger LOG = LoggerFactory.getLogger(MapperReloader.class);
  private static final long INTERVAL_MILLIS = 500;

  /** A mapper may name a table that is about to be created, or Postgres may be down. */
  private static final int CHECKS_PER_RETRY = 20;

  private final Supplier<ProcessSettings> whileUnmapped;
  private final List<EmbeddedPipeline> pipelines;
  private final Environment environment;
  private ProcessSettings settings;
  private List<String> lastSeen = List.of();
  private List<String> lastTried = List.of();
  private @Nullable String reported;
  private int checks;

  /**
   * {@code whileUnmapped} gives the settings anew, with the mapper.json that may have been created
   * since.
   */
  private MapperReloader(
      ProcessSettings settings,
      Supplier<ProcessSettings> whileUnmapped,
      List<EmbeddedPipeline> pipelines,
      Environment environment) {
    this.settings = settings;
    this.whileUnmapped = whileUnmapped;
    this.pipelines = pipelines;
    this.environment = environment;
  }

  static void start(
      ProcessSettings settings,
      Supplier<ProcessSettings> whileUnmapped,
      List<EmbeddedPipeline> pipelines,
      Environment environment) {
    MapperReloader reloader = new MapperReloader(settings, whileUnmapped, pipelines, environment);
    var unused =
        DaemonThreads.scheduler("walhouse-mapper", 1)
            .scheduleWithFixedDelay(
                reloader::check, INTERVAL_MILLIS, INTERVAL_MILLIS, MILLISECONDS);
  }

  /**
   * A file counts once it has stayed the same for one interval, since an editor may be writing it.
   */
  private void check() {
    if (files().isEmpty()) {
      settings = whileUnmapped.get();
    }
    List<String> stamps = files().stream().map(MapperReloader::stamp).toList();
    boolean isDue =
        !stamps.equals(lastTried) || (reported != null && ++checks % CHECKS_PER_RETRY == 0);
    if (stamps.equals(lastSeen) && isDue) {
      lastTried = stamps;
      reload();
    }
    lastSeen = stamps;
  }

  private List<Path> files() {
    return settings.all().stream()
        .flatMap(connector -> MapperFiles.files(connector.settings()).values().stream())
        .toList();
  }

  private static String stamp(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return attributes.fileKey() + " " + attributes.lastModifiedTime() + " " + attributes.size();
    } catch (IOException e) {
      return "unreadable";
    }
  }

  private void reload() {
    try {
      ProcessSettings next = settings.withPinnedMappers();
      Map<EmbeddedPipeline, ConnectorSettings> changed = new LinkedHashMap<>();
      for (int i = 0; i < pipelines.size(); i++) {
        ConnectorSettings source = next.sources().get(i);
        if (source.isPostgresSource() && !pipelines.get(i).runsWith(source, next.sink())) {
          try (Deployment deployment =
              new Deployment(
                  new ProcessSettings(List.of(source), next.sink()), null, environment)) {
            PipelineCheck.requireFittingMapper(deployment);
          }
          changed.put(pipelines.get(i), source);
        }
      }
      report(null);
      changed.forEach((pipeline, source) -> pipeline.restartWith(source, next.sink()));
    } catch (ActionableException e) {
      report(e);
    } catch (RuntimeException e) {
      report(
          new ActionableException(
              "The changed mapper could not be checked: " + FailurePrinter.text(e),
              "Walhouse tries again."));
    }
  }

  private void report(@Nullable ActionableException problem) {
    String text = problem == null ? null : problem.getMessage();
    if (text != null && !text.equals(reported)) {
      LOG.error("The old mapper stays in force. {}", text);
    }
    reported = text;
    pipelines.forEach(pipeline -> pipeline.setMapperProblem(problem));
  }
}
