package io.walhouse.standalone.config;

import io.walhouse.contract.Problem;
import io.walhouse.sink.ClickHouseSinkConnector;
import io.walhouse.sink.SinkConfig;
import io.walhouse.source.nats.NatsSourceConnector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceConnector;
import org.jspecify.annotations.Nullable;

/** What one process runs. */
public record Connectors(List<Connector> sources, Connector sink) {

  /** From connector JSON, or without any from the environment. */
  public static Connectors of(List<Path> files, Environment environment) {
    if (files.isEmpty()) {
      return Variables.toConnectors(environment);
    }
    List<Connector> all = files.stream().map(file -> Connector.read(file, environment)).toList();
    List<Connector> sources =
        all.stream()
            .filter(connector -> SourceConnector.class.isAssignableFrom(connector.type()))
            .toList();
    List<Connector> sinks =
        all.stream()
            .filter(connector -> connector.type() == ClickHouseSinkConnector.class)
            .toList();
    if (sources.isEmpty() || sinks.size() != 1 || sources.size() + 1 != all.size()) {
      throw new Problem(
          "The files hold %d source and %d ClickHouse sink connectors."
              .formatted(sources.size(), sinks.size()),
          "Give one ClickHouseSinkConnector and at least one source, and nothing else.");
    }
    if (sources.stream().map(Connector::name).distinct().count() < sources.size()) {
      throw new Problem(
          "Two sources have the same name, and would share an offset.", "Give each its own name.");
    }
    sources.forEach(source -> requireReader(source, sinks.get(0)));
    return new Connectors(sources, sharing(sinks.get(0), prefixes(sources)));
  }

  /** With no topic to keep them, a source's changes would be confirmed and written nowhere. */
  private static void requireReader(Connector source, Connector sink) {
    boolean mayRename =
        source.settings().entrySet().stream()
            .anyMatch(
                setting ->
                    setting.getKey().matches("topic\\.(delimiter|naming\\.strategy)")
                        || (setting.getKey().matches("transforms\\..*\\.type")
                            && !setting.getValue().endsWith("ApplyMapper")));
    boolean subscribes =
        Stream.of("topics", "topics.regex")
            .anyMatch(key -> !sink.settings().getOrDefault(key, "").isBlank());
    String prefix = source.settings().getOrDefault("topic.prefix", "").strip();
    if (source.isPostgresSource()
        && !prefix.isEmpty()
        && subscribes
        && !mayRename
        && !sink.reads(source.settings())) {
      throw new Problem(
          "Sink %s reads no topic of source %s, whose topic.prefix is %s."
              .formatted(sink, source, prefix),
          "Add them to the sink's topics or topics.regex, or remove that setting to read all.");
    }
  }

  /** The prefix tells the rows of one source from those of another. */
  private static List<String> prefixes(List<Connector> sources) {
    Map<String, Connector> owners = new LinkedHashMap<>();
    for (Connector source : sources) {
      String prefix = source.settings().getOrDefault("topic.prefix", "").strip();
      Connector other =
          prefix.isEmpty() || source.type() == NatsSourceConnector.class
              ? null
              : owners.putIfAbsent(prefix, source);
      if (other != null) {
        throw new Problem(
            "Sources %s and %s both have the topic.prefix %s, so their rows could not be told apart."
                .formatted(other, source, prefix),
            "Give each its own topic.prefix, and let the sink's topics.regex match them all.");
      }
    }
    return List.copyOf(owners.keySet());
  }

  private static Connector sharing(Connector sink, List<String> prefixes) {
    Map<String, String> settings = new HashMap<>(sink.settings());
    if (prefixes.size() > 1) {
      settings.putIfAbsent(SinkConfig.SHARED_SOURCES, String.join(",", prefixes));
    }
    return new Connector(settings);
  }

  /**
   * One pipeline for each Postgres source, or for the one with that name. Sources of other kinds
   * stay with the first.
   */
  public List<Connectors> bySource(@Nullable String name) {
    List<Connector> chosen = SourceNames.select(sources, Connector::name, name);
    List<Connector> others = chosen.stream().filter(source -> !source.isPostgresSource()).toList();
    List<Connectors> pipelines = new ArrayList<>();
    for (Connector source : chosen) {
      if (source.isPostgresSource()) {
        Stream<Connector> beside = pipelines.isEmpty() ? others.stream() : Stream.empty();
        pipelines.add(new Connectors(Stream.concat(Stream.of(source), beside).toList(), sink));
      }
    }
    return pipelines.isEmpty() ? List.of(new Connectors(others, sink)) : pipelines;
  }

  /** The sources and the sink. */
  public List<Connector> all() {
    return Stream.concat(sources.stream(), Stream.of(sink)).toList();
  }

  /** The source of a pipeline from {@link #bySource}. */
  public Connector postgres() {
    List<Connector> own = sources.stream().filter(Connector::isPostgresSource).toList();
    if (own.size() != 1) {
      throw new Problem(
          "This command works on Walhouse's own Postgres sources, and was given " + sources + ".",
          "Give the file of a PostgresSourceConnector and that of the sink.");
    }
    return own.get(0);
  }
}
