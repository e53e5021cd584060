package io.walhouse.standalone.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The process's variables, over those of a {@code .env} file in the working directory. In place of
 * a variable {@code NAME}, {@code NAME_FILE} may give the path of a file that holds its value.
 */
public final class Environment {

  private static final String FILE = "_FILE";

  /** The first layer that has a variable, or its file, decides. */
  private final List<Map<String, String>> layers;

  /** A file is read when its value is first needed, and only once: it may be a pipe. */
  private final Map<String, String> fromFiles = new ConcurrentHashMap<>();

  Environment(List<Map<String, String>> layers) {
    this.layers = layers;
  }

  public static Environment load() {
    Map<String, String> process = new HashMap<>(System.getenv());
    process.replaceAll(
        (name, value) -> value.contains("\uFFFD") ? asUtf8(name).orElse(value) : value);
    return new Environment(List.of(process, DotEnv.read(Path.of(".env"))));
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
    return getEvenIfBlank(name).filter(value -> !value.isBlank());
  }

  Optional<String> getEvenIfBlank(String name) {
    for (Map<String, String> layer : layers) {
      String value = layer.get(name);
      String file = layer.getOrDefault(name + FILE, "").strip();
      if (!file.isEmpty()) {
        if (value != null && !value.isBlank()) {
          throw new ActionableException(
              "Both " + name + " and " + name + FILE + " are set.", "Remove one of them.");
        }
        return Optional.of(fromFiles.computeIfAbsent(name, any -> valueIn(name + FILE, file)));
      }
      if (value != null) {
        return Optional.of(value);
      }
    }
    return Optional.empty();
  }

  /** Messages leave the path out, since a user may have given the secret itself by mistake. */
  private static String valueIn(String variable, String file) {
    String subject = "The file that " + variable + " names";
    List<String> lines =
        TextFile.read(subject, Path.of(file)).lines().filter(line -> !line.isBlank()).toList();
    if (lines.size() > 1) {
      throw new ActionableException(
          subject + " has " + lines.size() + " lines.", "Keep only the value in it, on one line.");
    }
    return lines.isEmpty() ? "" : lines.get(0);
  }

  /** The variables hold secrets. */
  @Override
  public String toString() {
    return "Environment";
  }
}
