package io.walhouse.standalone.embedded;

import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/** Passes one component's settings inside another's. */
final class PrefixedSettings {
  private PrefixedSettings() {}

  static void add(String prefix, Map<String, String> settings, Properties target) {
    settings.forEach((key, value) -> target.setProperty(prefix + key, value));
  }

  static Map<String, String> strip(String prefix, Map<String, ?> all) {
    Map<String, String> settings = new HashMap<>();
    all.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            settings.put(key.substring(prefix.length()), String.valueOf(value));
          }
        });
    return settings;
  }
}
