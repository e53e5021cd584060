package io.walhouse.standalone.config;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.LossySettings;
import io.walhouse.contract.config.UnknownSettings;
import io.walhouse.contract.config.UserJson;
import io.walhouse.diagnostics.check.CheckedPipeline;
import io.walhouse.sink.ClickHouseSinkConnector;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.source.DebeziumSettings;
import io.walhouse.source.PostgresSourceConnector;
import io.walhouse.source.nats.NatsConfig;
import io.walhouse.source.nats.NatsSourceConnector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.common.config.provider.ConfigProvider;
import org.apache.kafka.common.config.provider.EnvVarConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.connect.sink.SinkTask;
import org.slf4j.LoggerFactory;

/** The settings of one connector, as Kafka Connect takes them. */
public record ConnectorSettings(Map<String, String> settings)
    implements CheckedPipeline.ConfiguredConnector {
  public static final String NAME = "name";
  public static final String CLASS = "connector.class";

  /** Takes {@code {"name": ..., "config": {...}}} or the bare settings. */
  public static ConnectorSettings read(Path file, Environment environment) {
    JsonNode json = UserJson.read(file);
    Map<String, String> settings = new HashMap<>();
    settings.put(
        NAME,
        json.path(NAME).asText(String.valueOf(file.getFileName()).replaceFirst("\\.json$", "")));
    for (Map.Entry<String, JsonNode> setting :
        (json.has("config") ? json.get("config") : json).properties()) {
      if (setting.getValue().isContainerNode()) {
        throw new ActionableException(
            "Setting " + setting.getKey() + " in " + file + " is a list or an object.",
            "Write it as a string, as Kafka Connect requires.");
      }
      if (!setting.getValue().isNull()) {
        settings.put(setting.getKey(), setting.getValue().asText());
      }
    }
    if (!settings.containsKey(CLASS)) {
      throw new ActionableException(
          file + " has no connector.class.",
          "Give {\"name\": ..., \"config\": {\"connector.class\": ...}}, with keys in lower case.");
    }
    return new ConnectorSettings(resolve(settings, environment)).withSafeDefaults();
  }

  /** Debezium's own defaults lose data. */
  private ConnectorSettings withSafeDefaults() {
    Map<String, String> safe =
        new HashMap<>(isDebezium() ? DebeziumSettings.withSafeDefaults(settings) : settings);
    settings.forEach(
        (key, value) -> {
          if (key.matches("transforms\\..+\\.type")
              && value.strip().endsWith("ExtractNewRecordState")) {
            safe.putIfAbsent(key.replaceFirst("type$", "replace.null.with.default"), "false");
          }
        });
    return new ConnectorSettings(safe);
  }

  private boolean isDebezium() {
    return settings
        .getOrDefault(CLASS, "")
        .strip()
        .equals("io.debezium.connector.postgresql.PostgresConnector");
  }

  @Override
  public void refuseUnknownSettings() {
    Map<String, String> unused = Map.of();
    if (isPostgresSource()) {
      unused = DebeziumSettings.unusedByWalhouse(settings);
    } else if (isDebezium()) {
      unused = DebeziumSettings.unusedByDebezium(settings);
    } else if (isClickHouseSink()) {
      unused = SinkConfig.unusedSettings(settings);
    } else if (type() == NatsSourceConnector.class) {
      unused = NatsConfig.unknownSettings(settings);
    }
    UnknownSettings.refuse(name(), unused);
  }

  @Override
  public List<String> losses() {
    return Stream.concat(
            isDebezium() ? DebeziumSettings.losses(settings).stream() : Stream.empty(),
            LossySettings.of(settings).stream())
        .toList();
  }

  /**
   * Refuses the unused settings of all connectors in one message. Also logs what Debezium's own
   * connector loses, since its task does not.
   */
  public static void validateAll(List<ConnectorSettings> connectors) {
    List<String> refusals = new ArrayList<>();
    for (ConnectorSettings connector : connectors) {
      try {
        connector.refuseUnknownSettings();
      } catch (ActionableException e) {
        refusals.add(e.what() + " " + e.fix());
      }
    }
    if (!refusals.isEmpty()) {
      throw new ActionableException("Nothing was started.", String.join("\n", refusals));
    }
    connectors.stream()
        .filter(ConnectorSettings::isDebezium)
        .flatMap(connector -> connector.losses().stream())
        .forEach(loss -> LoggerFactory.getLogger(ConnectorSettings.class).warn("{}", loss));
  }

  /** Fills in {@code ${env:NAME}} and {@code ${file:PATH:KEY}}, as a worker's providers do. */
  private static Map<String, String> resolve(
      Map<String, String> settings, Environment environment) {
    Map<String, ConfigProvider> providers =
        Map.of(
            "env",
            new EnvVarConfigProvider(variablesNamedIn(settings, environment)),
            "file",
            new FileConfigProvider());
    providers.values().forEach(provider -> provider.configure(Map.of()));
    Map<String, String> resolved = new ConfigTransformer(providers).transform(settings).data();
    resolved.forEach(
        (key, value) -> {
          Matcher left = ConfigTransformer.DEFAULT_PATTERN.matcher(value);
          if (left.find() && providers.containsKey(left.group(1))) {
            throw new ActionableException(
                "Setting " + key + " refers to " + left.group() + ", which is not set.",
                "Set it, or write the value in its place.");
          }
        });
    return resolved;
  }

  private static Map<String, String> variablesNamedIn(
      Map<String, String> settings, Environment environment) {
    Map<String, String> variables = new HashMap<>();
    settings.values().stream()
        .flatMap(value -> ConfigTransformer.DEFAULT_PATTERN.matcher(value).results())
        .filter(reference -> reference.group(1).equals("env"))
        .map(reference -> reference.group(4))
        .forEach(
            name -> environment.getEvenIfBlank(name).ifPresent(text -> variables.put(name, text)));
    return variables;
  }

  /** An entry of the list that Connect's REST API gives with {@code expand=info}. */
  public static ConnectorSettings listed(Map.Entry<String, JsonNode> entry) {
    Map<String, String> settings = new HashMap<>(Map.of(NAME, entry.getKey()));
    entry
        .getValue()
        .at("/info/config")
        .properties()
        .forEach(setting -> settings.put(setting.getKey(), setting.getValue().asText()));
    return new ConnectorSettings(settings);
  }

  /**
   * For settings from a cluster. A reference to a worker's secret is not filled in here: the
   * cluster must not choose which local file is read.
   */
  public ConnectorSettings requireNoWorkerSecret() {
    settings.forEach(
        (key, value) -> {
          if (key.matches("(database|clickhouse|column|transforms)\\..*")
              && ConfigTransformer.DEFAULT_PATTERN.matcher(value).find()) {
            throw new ActionableException(
                "Setting " + key + " of connector " + this + " refers to a secret on the workers.",
                "Give the JSON of both connectors with --config as well, with secrets that this machine has.");
          }
        });
    return this;
  }

  public boolean isClickHouseSink() {
    return hasClass("sink", "ClickHouseSink");
  }

  @Override
  public boolean isPostgresSource() {
    return hasClass("source", "PostgresSource");
  }

  /** A worker also takes a class without its package, and without its suffix. */
  private boolean hasClass(String folder, String alias) {
    return settings
        .getOrDefault(CLASS, "")
        .strip()
        .matches("(io\\.walhouse\\." + folder + "\\.)?" + alias + "(Connector)?");
  }

  /** Whether this sink subscribes to some topic of a source with these settings. */
  public boolean reads(Map<String, String> source) {
    String prefix = source.getOrDefault("topic.prefix", "").strip() + ".";
    // A match that ran out of text could go on, into the name of a table.
    Matcher regex =
        Pattern.compile(settings.getOrDefault("topics.regex", "").strip()).matcher(prefix);
    return regex.matches()
        || regex.hitEnd()
        || Stream.of(settings.getOrDefault("topics", "").split(",", -1))
            .anyMatch(topic -> topic.strip().startsWith(prefix));
  }

  /** Whether this sink reads a topic. Without a subscription it reads all. */
  public Predicate<String> subscription() {
    String topics = settings.getOrDefault(SinkTask.TOPICS_CONFIG, "");
    return topics.isBlank()
        ? Pattern.compile(settings.getOrDefault(SinkTask.TOPICS_REGEX_CONFIG, ".*").strip())
            .asMatchPredicate()
        : List.of(topics.strip().split("\\s*,\\s*", -1))::contains;
  }

  /** Whether this source's topics may be named other than {@code prefix.schema.table}. */
  public boolean mayRenameTopics() {
    return settings.entrySet().stream()
        .anyMatch(
            setting ->
                setting.getKey().matches("topic\\.(delimiter|naming\\.strategy)")
                    || (setting.getKey().matches("transforms\\..*\\.type")
                        && !setting.getValue().endsWith("ApplyMapper")));
  }

  /** For the settings of a sink. The caller closes it. */
  public ClickHouseClient clickHouseClient() {
    return new ClickHouseClient(new SinkConfig(settings));
  }

  @Override
  public String name() {
    return requireNonNull(settings.get(NAME));
  }

  /** Connect also takes the simple name of a plugin's class. */
  public Class<?> type() {
    String name = requireNonNull(settings.get(CLASS)).strip();
    for (Class<?> own :
        List.of(
            PostgresSourceConnector.class,
            NatsSourceConnector.class,
            ClickHouseSinkConnector.class)) {
      if (own.getSimpleName().equals(name) || own.getSimpleName().equals(name + "Connector")) {
        return own;
      }
    }
    try {
      return Class.forName(name);
    } catch (ClassNotFoundException e) {
      throw new ActionableException(
          "Connector " + name() + " names the unknown class " + name + ".",
          "Use "
              + PostgresSourceConnector.class.getName()
              + " or "
              + ClickHouseSinkConnector.class.getName()
              + ".",
          e);
    }
  }

  /** The settings hold secrets. */
  @Override
  public String toString() {
    return name();
  }
}
