package io.walhouse.transforms;

import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.UserJson;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;

/** The settings of {@link ApplyMapper}. */
final class MapperConfig extends AbstractConfig {
  static final String FILE = "mapper.file";
  private static final String JSON = "mapper.json";
  private static final String PLUGINS = "plugins.dir";

  MapperConfig(Map<String, ?> settings) {
    super(definition(), settings, false);
  }

  static ConfigDef definition() {
    return new ConfigDef()
        .define(FILE, STRING, "", Importance.HIGH, "The path of the mapper file, on every worker.")
        .define(JSON, STRING, "", Importance.HIGH, "The mapper's JSON itself, in place of a file.")
        .define(PLUGINS, STRING, "plugins", Importance.LOW, "The folder of the scripts' jars.")
        .defineInternal(MapperFiles.CONTENT, STRING, "", Importance.LOW);
  }

  Mapper mapper() {
    String file = getString(FILE);
    String json = getString(JSON);
    if (file.isEmpty() == json.isEmpty()) {
      throw new ActionableException(
          "ApplyMapper has " + (file.isEmpty() ? "no mapper." : "two mappers."),
          "Set either " + FILE + " or " + JSON + ".");
    }
    Path plugins = Path.of(getString(PLUGINS));
    String name = "The setting " + JSON;
    String content = getString(MapperFiles.CONTENT);
    if (!content.isEmpty()) {
      return new Mapper(UserJson.parse(file, content), file, plugins);
    }
    return file.isEmpty()
        ? new Mapper(UserJson.parse(name, json), name, plugins)
        : Mapper.load(Path.of(file), plugins);
  }
}
