package io.walhouse.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The built jar, run as a user runs it, with a heap of 256 MB. */
public final class WalhouseProcess extends ChildProcess {
  /** What the jar logs once it is live. */
  public static final String STREAMING = "Streaming changes";

  private static final String JAR = "standalone/target/walhouse.jar";
  private static final String SETTINGS =
      "(CH|DB|CDC|MAPPER|SENTRY|LOG)_.*|HTTP_(HOST|PORT)|(API_TOKEN|DATABASE_URL)(_FILE)?";

  private WalhouseProcess(ProcessBuilder builder) {
    super(builder);
  }

  /** Runs in an empty directory. */
  public static WalhouseProcess start(Map<String, String> environment, String... arguments) {
    return start(null, environment, arguments);
  }

  public static WalhouseProcess start(
      @Nullable Path directory, Map<String, String> environment, String... arguments) {
    return start(directory, environment, List.of(), arguments);
  }

  public static WalhouseProcess start(
      @Nullable Path directory,
      Map<String, String> environment,
      List<String> jvmFlags,
      String... arguments) {
    var flags = new ArrayList<>(List.of("-Xmx256m"));
    Optional.ofNullable(System.getProperty("walhouse.options"))
        .ifPresent(file -> flags.add("@" + file));
    flags.addAll(jvmFlags);
    flags.addAll(List.of("-jar", jar().toString()));
    var builder = new ProcessBuilder(Jvm.command(flags, arguments));
    // A developer's own settings must not lead a test to their databases.
    builder.environment().keySet().removeIf(name -> name.matches(SETTINGS));
    builder.environment().putAll(environment);
    return new WalhouseProcess(builder.directory(directory == null ? null : directory.toFile()));
  }

  /**
   * A mutable environment that replicates one database to the other. The slot and the publication
   * take the source database's name.
   */
  public static Map<String, String> environment(
      PostgresDatabase source, ClickHouseDatabase target) {
    PostgresServer server = source.server();
    return new HashMap<>(
        Map.of(
            "CH_CONNECTION", target.url(),
            "DB_HOST", server.host(),
            "DB_PORT", Integer.toString(server.port()),
            "DB_NAME", source.name(),
            "DB_USERNAME", server.user(),
            "DB_PASSWORD", server.password(),
            "CDC_SLOT", source.name(),
            "CDC_PUBLICATION", source.name(),
            "HTTP_HOST", Ports.HOST,
            "HTTP_PORT", Integer.toString(Ports.free())));
  }

  /** The system property {@code walhouse.jar}, or else the jar of the enclosing checkout. */
  public static Path jar() {
    String configured = System.getProperty("walhouse.jar");
    return Stream.of(
            configured == null ? new String[] {JAR, "../" + JAR} : new String[] {configured})
        .map(path -> Path.of(path).toAbsolutePath())
        .filter(Files::exists)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    (configured == null ? JAR : configured) + " is missing: run mvn package"));
  }
}
