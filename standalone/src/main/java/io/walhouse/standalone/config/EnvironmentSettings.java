package io.walhouse.standalone.config;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.sink.ClickHouseSinkConnector;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.source.PostgresSourceConnector;
import io.walhouse.transforms.ApplyMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Connector;

/** The environment variables, which are a short way to write the connector JSON. */
final class EnvironmentSettings {
  private static final String NAME = "walhouse";
  private static final Path DEFAULT_MAPPER = Path.of("mapper.json");
  private static final List<String> REQUIRED_WITHOUT_URL =
      List.of("DB_HOST", "DB_NAME", "DB_USERNAME", "DB_PASSWORD");
  private static final Map<String, String> SOURCE =
      Map.ofEntries(
          Map.entry("DB_HOST", "database.hostname"),
          Map.entry("DB_PORT", "database.port"),
          Map.entry("DB_NAME", "database.dbname"),
          Map.entry("DB_USERNAME", "database.user"),
          Map.entry("DB_PASSWORD", "database.password"),
          Map.entry("DB_SSLMODE", "database.sslmode"),
          Map.entry("DB_SSLROOTCERT", "database.sslrootcert"),
          Map.entry("CDC_PUBLICATION", "publication.name"),
          Map.entry("CDC_SLOT", "slot.name"),
          Map.entry("SNAPSHOT_MODE", "snapshot.mode"),
          Map.entry("TABLE_ERRORS", TableErrors.KEY),
          Map.entry("BACKFILL_THREADS", "snapshot.max.threads"),
          Map.entry("BACKFILL_ROWS_PER_SECOND", "snapshot.max.rows.per.second"));
  private static final Map<String, String> SINK =
      Map.of(
          "CH_CONNECTION",
          SinkConfig.URL,
          "CH_SSLMODE",
          SinkConfig.SSL_MODE,
          "CH_SSLROOTCERT",
          SinkConfig.SSL_CA,
          "CH_CLUSTER",
          SinkConfig.CLUSTER,
          "ERRORS_TOLERANCE",
          "errors.tolerance",
          "TABLE_ERRORS",
          TableErrors.KEY);

  private EnvironmentSettings() {}

  static ProcessSettings toConnectors(Environment environment) {
    requireAll(environment);
    Map<String, String> source =
        checked(sourceSettings(environment), new PostgresSourceConnector(), environment, SOURCE);
    source.put("topic.prefix", NAME);
    source.put("tombstones.on.delete", "false");
    environment
        .get("MAPPER_FILE")
        .or(() -> Optional.of(DEFAULT_MAPPER).filter(Files::exists).map(Path::toString))
        .ifPresent(
            file -> {
              source.put("transforms", "mapper");
              source.put("transforms.mapper.type", ApplyMapper.class.getName());
              source.put("transforms.mapper.mapper.file", file);
              environment
                  .get("PLUGINS_DIR")
                  .ifPresent(dir -> source.put("transforms.mapper.plugins.dir", dir));
            });
    Map<String, String> sink =
        checked(settings(environment, SINK), new ClickHouseSinkConnector(), environment, SINK);
    environment
        .get("CH_CONNECTION_SLAVE")
        .ifPresent(
            replica ->
                sink.merge(SinkConfig.URL, replica, (first, second) -> first + "|" + second));
    return new ProcessSettings(List.of(new ConnectorSettings(source)), new ConnectorSettings(sink));
  }

  private static void requireAll(Environment environment) {
    List<String> missing = new ArrayList<>();
    if (environment.get("CH_CONNECTION").isEmpty()) {
      missing.add("CH_CONNECTION");
    }
    if (environment.get(DatabaseUrl.VARIABLE).isEmpty()) {
      List<String> parts =
          REQUIRED_WITHOUT_URL.stream()
              .filter(
                  name ->
                      name.equals("DB_PASSWORD")
                          ? environment.getEvenIfBlank(name).isEmpty()
                          : environment.get(name).isEmpty())
              .toList();
      missing.addAll(
          parts.contains("DB_HOST") && parts.contains("DB_NAME")
              ? List.of(DatabaseUrl.VARIABLE)
              : parts);
    }
    if (!missing.isEmpty()) {
      throw new ActionableException(
          String.join(", ", missing) + (missing.size() == 1 ? " is" : " are") + " not set.",
          "Set "
              + (missing.size() == 1 ? "it" : "them")
              + " in the environment or in .env, as .env.example shows.");
    }
  }

  /** The other variables may add to the URL. If they contradict it, either may be the stale one. */
  private static Map<String, String> sourceSettings(Environment environment) {
    Map<String, String> url =
        environment.get(DatabaseUrl.VARIABLE).map(DatabaseUrl::toSettings).orElse(Map.of());
    Map<String, String> settings = settings(environment, SOURCE);
    SOURCE.forEach(
        (variable, key) -> {
          if (url.containsKey(key)
              && !url.get(key).equals(settings.getOrDefault(key, url.get(key)))) {
            throw new ActionableException(
                variable + " contradicts " + DatabaseUrl.VARIABLE + ".",
                "Remove one of them, from the environment and from .env.");
          }
        });
    settings.putAll(url);
    for (String variable : List.of("DB_HOST", "DB_USERNAME")) {
      if (!settings.containsKey(SOURCE.get(variable))) {
        throw new ActionableException(
            DatabaseUrl.VARIABLE + " names no " + (variable.equals("DB_HOST") ? "host." : "user."),
            "Add it there, or set " + variable + ".");
      }
    }
    // As in libpq.
    settings.putIfAbsent("database.dbname", requireNonNull(settings.get("database.user")));
    return settings;
  }

  private static Map<String, String> settings(Environment environment, Map<String, String> keys) {
    Map<String, String> settings = new HashMap<>(Map.of(ConnectorSettings.NAME, NAME));
    keys.forEach(
        (variable, key) -> environment.get(variable).ifPresent(value -> settings.put(key, value)));
    return settings;
  }

  /** Adds the connector's class. A bad value is reported under the name that the user gave it. */
  private static Map<String, String> checked(
      Map<String, String> settings,
      Connector connector,
      Environment environment,
      Map<String, String> keys) {
    settings.put(ConnectorSettings.CLASS, connector.getClass().getName());
    Map<String, ConfigValue> checked = connector.config().validateAll(settings);
    keys.forEach(
        (variable, key) -> {
          ConfigValue value = checked.get(key);
          if (value != null && !value.errorMessages().isEmpty()) {
            String given = environment.get(variable).isPresent() ? variable : DatabaseUrl.VARIABLE;
            throw new ActionableException(given + " is not valid.", value.errorMessages().get(0));
          }
        });
    return settings;
  }
}
