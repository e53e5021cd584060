package io.walhouse.contract.config;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Defines a connector's settings in the order in which they are shown. Each key gets the prefix.
 */
public record SettingGroup(ConfigDef definition, String name, String prefix) {
  public SettingGroup(ConfigDef definition, String name) {
    this(definition, name, "");
  }

  public void add(
      String key,
      ConfigDef.Type type,
      @Nullable Object fallback,
      ConfigDef.@Nullable Validator validator,
      String documentation) {
    definition.define(
        prefix + key,
        type,
        fallback,
        validator,
        ConfigDef.NO_DEFAULT_VALUE.equals(fallback) ? Importance.HIGH : Importance.MEDIUM,
        documentation,
        name,
        definition.names().size(),
        ConfigDef.Width.MEDIUM,
        prefix + key);
  }

  /** The path of a file, which must be readable if it is given. */
  public void file(String key, String documentation) {
    add(key, ConfigDef.Type.STRING, null, SettingGroup::checkFile, documentation);
  }

  private static void checkFile(String key, @Nullable Object value) {
    if (value instanceof String path && !path.isEmpty() && !Files.isReadable(Path.of(path))) {
      throw new ConfigException(key, value, "The file cannot be read.");
    }
  }
}
