package io.walhouse.testkit;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The ready connector JSON of this checkout, pointed at a test's databases. */
public final class ConnectorConfigs {
  private static final String DIRECTORY = "connector-configs";
  private static final ObjectMapper JSON = new ObjectMapper();

  private ConnectorConfigs() {}

  public static Path file(String name) {
    return Path.of(Files.exists(Path.of(DIRECTORY)) ? "." : "..", DIRECTORY, name + ".json");
  }

  /** The settings as they are in the file, in a mutable map. */
  public static Map<String, String> read(String name) {
    return JSON.convertValue(
        Unchecked.get(() -> JSON.readTree(file(name).toFile())).get("config"),
        new TypeReference<HashMap<String, String>>() {});
  }

  /** The topic prefix, the slot and the publication take the database's name. */
  public static Map<String, String> source(String name, PostgresDatabase database) {
    Map<String, String> settings = read(name);
    settings.put("database.hostname", database.server().host());
    settings.put("database.port", String.valueOf(database.server().port()));
    settings.put("database.user", database.server().user());
    settings.put("database.password", database.server().password());
    for (String key :
        new String[] {"database.dbname", "topic.prefix", "slot.name", "publication.name"}) {
      settings.put(key, database.name());
    }
    return settings;
  }

  /** Reads the topics of that {@link #source}. */
  public static Map<String, String> sink(PostgresDatabase source, ClickHouseDatabase target) {
    Map<String, String> settings = read("clickhouse-sink");
    settings.put("clickhouse.url", target.url());
    settings.put("topics.regex", source.name() + "\\..*");
    return settings;
  }
}
