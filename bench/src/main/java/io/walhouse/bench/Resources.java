package io.walhouse.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.testkit.Unchecked;
import java.io.InputStream;

/** The module's SQL, mappers and script. */
final class Resources {
  private Resources() {}

  static String text(String name) {
    return Unchecked.get(
        () -> {
          try (InputStream resource = Resources.class.getResourceAsStream(name)) {
            return new String(resource.readAllBytes(), UTF_8);
          }
        });
  }
}
