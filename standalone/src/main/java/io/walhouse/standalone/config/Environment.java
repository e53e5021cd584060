package io.walhouse.standalone.config;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The process's variables, over those of a {@code .env} file in the working directory. */
public record Environment(Map<String, String> variables) {

  public static Environment load() {
    Map<String, String> variables = new HashMap<>(DotEnv.read(Path.of(".env")));
    variables.putAll(System.getenv());
    return new Environment(variables);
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
