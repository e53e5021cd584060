package io.walhouse.standalone.nats;

import io.walhouse.standalone.config.ConnectorSettings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;

/** A connector's settings, each of which remembers its place in the YAML for the error message. */
final class YamlSettings {
  private final Map<String, String> values = new HashMap<>();
  private final Map<String, Key> keys = new LinkedHashMap<>();

  private record Key(YamlSection section, String name) {}

  YamlSettings(String name, Class<?> connector) {
    values.put(ConnectorSettings.NAME, name);
    values.put(ConnectorSettings.CLASS, connector.getName());
  }

  void set(String setting, String value) {
    values.put(setting, value);
  }

  void copy(String setting, YamlSection section, String key) {
    set(setting, section, key, section.text(key));
  }

  void copyDuration(String setting, YamlSection section, String key) {
    Optional<String> millis =
        section
            .text(key)
            .map(
                text ->
                    GoDuration.millis(text)
                        .orElseThrow(
                            () ->
                                section.problem(
                                    key,
                                    "is not a duration",
                                    "Write a number and a unit, such as 500ms, 60s or 1m30s."))
                        .toPlainString());
    set(setting, section, key, millis);
  }

  void set(String setting, YamlSection section, String key, Optional<String> value) {
    keys.put(setting, new Key(section, key));
    value.ifPresent(text -> values.put(setting, text));
  }

  Map<String, String> values() {
    return values;
  }

  ConnectorSettings checked(ConfigDef definition) {
    Map<String, ConfigValue> results = definition.validateAll(values);
    keys.forEach(
        (setting, key) -> {
          ConfigValue result = results.get(setting);
          if (result != null && !result.errorMessages().isEmpty()) {
            String fix =
                result.errorMessages().get(0).replaceFirst("(?s).* for configuration \\S+: ", "");
            throw values.containsKey(setting)
                ? key.section().problem(key.name(), "is not valid", fix.replaceFirst("\\.?$", "."))
                : key.section().missing(key.name());
          }
        });
    return new ConnectorSettings(Map.copyOf(values));
  }
}
