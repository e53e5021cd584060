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
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(flags);
    command.addAll(List.of(arguments));
    return command;
  }

  /** The jars or directories that these classes came from. */
  static String classPathOf(Class<?>... classes) {
    return Stream.of(classes)
        .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
        .map(location -> Path.of(Unchecked.get(location::toURI)).toString())
        .collect(Collectors.joining(File.pathSeparator));
  }
}
