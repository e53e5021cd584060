package io.walhouse.standalone.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The process's variables, over those of a {@code .env} file in the working directory. */
public record Environment(Map<String, String> variables) {

  public static Environment load() {
    Map<String, String> variables = new HashMap<>(DotEnv.read(Path.of(".env")));
    System.getenv()
        .forEach(
            (name, value) ->
                variables.put(name, value.contains("\uFFFD") ? asUtf8(name).orElse(value) : value));
    return new Environment(variables);
  }

  /** Without a UTF-8 locale, as under systemd, the JVM garbles whatever is not ASCII. */
  private static Optional<String> asUtf8(String name) {
    try {
      return Stream.of(
              new String(Files.readAllBytes(Path.of("/proc/self/environ")), UTF_8).split("\0", -1))
          .filter(entry -> entry.startsWith(name + "="))
          .map(entry -> entry.substring(name.length() + 1))
          .findFirst();
    } catch (IOException notLinux) {
      return Optional.empty();
    }
  }

  /** Empty when the variable is unset or blank. */
  public Optional<String> get(String name) {
    return Optional.ofNullable(variables.get(name)).filter(value -> !value.isBlank());
  }

  /** The variables hold secrets. */
  @Override
  public String toString() {
    return variables.keySet().toString();
  }
}
