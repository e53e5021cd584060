package io.walhouse.testkit;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Command lines for further JVMs of the Java release that runs this one. */
public final class Jvm {
  private Jvm() {}

  public static List<String> command(List<String> flags, String... arguments) {
    var command = new ArrayList<String>();
    command.add(tool("java"));
    command.addAll(flags);
    command.addAll(List.of(arguments));
    return command;
  }

  static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  /** The jars or directories that these classes came from. */
  static String classPathOf(Class<?>... classes) {
    return Stream.of(classes)
        .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
        .map(location -> Path.of(Unchecked.get(location::toURI)).toString())
        .collect(Collectors.joining(File.pathSeparator));
  }
}
