package io.walhouse.standalone.config;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.ClickHouseSinkConnector;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.source.nats.NatsSourceConnector;
import io.walhouse.transforms.MapperFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceConnector;
import org.jspecify.annotations.Nullable;

/** The settings of the sources and the sink that one process runs. */
public record ProcessSettings(List<ConnectorSettings> sources, ConnectorSettings sink) {

  /** From connector JSON, or without any from the environment. */
  public static ProcessSettings of(List<Path> files, Environment environment) {
    if (files.isEmpty()) {
      return EnvironmentSettings.toConnectors(environment);
    }
    List<ConnectorSettings> all =
        files.stream().map(file -> ConnectorSettings.read(file, environment)).toList();
    List<ConnectorSettings> sources =
        all.stream()
            .filter(connector -> SourceConnector.class.isAssignableFrom(connector.type()))
            .toList();
    List<ConnectorSettings> sinks =
        all.stream()
            .filter(connector -> connector.type() == ClickHouseSinkConnector.class)
            .toList();
    if (sources.isEmpty() || sinks.size() != 1 || sources.size() + 1 != all.size()) {
      throw new ActionableException(
          "The files hold %d source and %d ClickHouse sink connectors."
              .formatted(sources.size(), sinks.size()),
          "Give one ClickHouseSinkConnector and at least one source, and nothing else.");
    }
    if (sources.stream().map(ConnectorSettings::name).distinct().count() < sources.size()) {
      throw new ActionableException(
          "Two sources have the same name, and would share an offset.", "Give each its own name.");
    }
    sources.forEach(source -> requireReader(source, sinks.get(0)));
    return new ProcessSettings(sources, sharing(sinks.get(0), prefixes(sources)));
  }

  /** The sink must read each source. Without Kafka, unread changes would be confirmed and lost. */
  private static void requireReader(ConnectorSettings source, ConnectorSettings sink) {

    boolean subscribes =
        Stream.of("topics", "topics.regex")
            .anyMatch(key -> !sink.settings().getOrDefault(key, "").isBlank());
    String prefix = source.settings().getOrDefault("topic.prefix", "").strip();
    if (source.isPostgresSource()
        && !prefix.isEmpty()
        && subscribes
        && !source.mayRenameTopics()
        && !sink.reads(source.settings())) {
      throw new ActionableException(
          "Sink %s reads no topic of source %s, whose topic.prefix is %s."
              .formatted(sink, source, prefix),
          "Add them to the sink's topics or topics.regex, or remove that setting to read all.");
    }
  }

  /** The prefix tells the rows of one source from those of another. */
  private static List<String> prefixes(List<ConnectorSettings> sources) {
    Map<String, ConnectorSettings> owners = new LinkedHashMap<>();
    for (ConnectorSettings source : sources) {
      String prefix = source.settings().getOrDefault("topic.prefix", "").strip();
      ConnectorSettings other =
          prefix.isEmpty() || source.type() == NatsSourceConnector.class
              ? null
              : owners.putIfAbsent(prefix, source);
      if (other != null) {
        throw new ActionableException(
            "Sources %s and %s both have the topic.prefix %s, so their rows could not be told apart."
                .formatted(other, source, prefix),
            "Give each its own topic.prefix, and let the sink's topics.regex match them all.");
      }
    }
    return List.copyOf(owners.keySet());
  }

  private static ConnectorSettings sharing(ConnectorSettings sink, List<String> prefixes) {
    Map<String, String> settings = new HashMap<>(sink.settings());
    if (prefixes.size() > 1) {
      settings.putIfAbsent(SinkConfig.SHARED_SOURCES, String.join(",", prefixes));
    }
    return new ConnectorSettings(settings);
  }

  /**
   * One pipeline for each Postgres source, or for the one with that name. Sources of other kinds
   * stay with the first.
   */
  public List<ProcessSettings> bySource(@Nullable String name) {
    List<ConnectorSettings> chosen = SourceNames.select(sources, ConnectorSettings::name, name);
    List<ConnectorSettings> others =
        chosen.stream().filter(source -> !source.isPostgresSource()).toList();
    List<ProcessSettings> pipelines = new ArrayList<>();
    for (ConnectorSettings source : chosen) {
      if (source.isPostgresSource()) {
        Stream<ConnectorSettings> companions =
            pipelines.isEmpty() ? others.stream() : Stream.empty();
        pipelines.add(
            new ProcessSettings(Stream.concat(Stream.of(source), companions).toList(), sink));
      }
    }
    return pipelines.isEmpty() ? List.of(new ProcessSettings(others, sink)) : pipelines;
  }

  /**
   * These settings with what each mapper file holds now, so that a later edit does not reach them.
   */
  public ProcessSettings withPinnedMappers() {
    return new ProcessSettings(
        sources.stream().map(ProcessSettings::pinned).toList(), pinned(sink));
  }

  private static ConnectorSettings pinned(ConnectorSettings connector) {
    return new ConnectorSettings(MapperFiles.pinned(connector.settings()));
  }

  /** The sources and the sink. */
  public List<ConnectorSettings> all() {
    return Stream.concat(sources.stream(), Stream.of(sink)).toList();
  }

  /** The source of a pipeline from {@link #bySource}. */
  public ConnectorSettings postgres() {
    List<ConnectorSettings> own =
        sources.stream().filter(ConnectorSettings::isPostgresSource).toList();
    if (own.size() != 1) {
      throw new ActionableException(
          "This command works on Walhouse's own Postgres sources, and was given " + sources + ".",
          "Give the file of a PostgresSourceConnector and that of the sink.");
    }
    return own.get(0);
  }
}
