package io.walhouse.testkit;

import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** One of Kafka's artifacts at one release, with nothing beside it but that release's logging. */
record KafkaInstallation(String artifact, String release) {
  static final String RELEASE = "4.3.1";

  private static final String PATTERN = "%d %p %c{1}: %m%n";
  private static final Map<String, String> LOG4J =
      Map.of(
          "log4j.rootLogger", "INFO, out",
          "log4j.appender.out", "org.apache.log4j.ConsoleAppender",
          "log4j.appender.out.layout", "org.apache.log4j.PatternLayout",
          "log4j.appender.out.layout.ConversionPattern", PATTERN);
  private static final Map<String, String> LOG4J2 =
      Map.of(
          "rootLogger", "INFO, out",
          "appender.out.type", "Console",
          "appender.out.name", "out",
          "appender.out.layout.type", "PatternLayout",
          "appender.out.layout.pattern", PATTERN);

  /** The command for a main class, whose logging is configured in the directory. */
  List<String> command(Path directory, List<String> jvmFlags, String... mainAndArguments) {
    write(directory.resolve("log4j.properties"), LOG4J);
    write(directory.resolve("log4j2.properties"), LOG4J2);
    var flags = new ArrayList<>(List.of("-Xmx512m", "-XX:+UseSerialGC"));
    flags.addAll(jvmFlags);
    flags.addAll(List.of("-cp", directory + ":" + jars() + "/*"));
    return Jvm.command(flags, mainAndArguments);
  }

  static void write(Path file, Map<String, String> settings) {
    var properties = new Properties();
    properties.putAll(settings);
    Unchecked.run(
        () -> {
          try (Writer out = Files.newBufferedWriter(file)) {
            properties.store(out, null);
          }
        });
  }

  private Path jars() {
    var artifacts = new ArrayList<>(List.of("org.apache.kafka:" + artifact + ":" + release));
    if (release.startsWith("3.")) {
      artifacts.add("org.slf4j:slf4j-reload4j:1.7.36");
    } else {
      artifacts.add("org.apache.logging.log4j:log4j-slf4j-impl:2.25.4");
      artifacts.add("org.apache.logging.log4j:log4j-core:2.25.4");
    }
    return Installer.maven(artifact + "-" + release, artifacts);
  }
}
