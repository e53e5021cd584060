package io.walhouse.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * A distributed Kafka Connect worker in a JVM of its own. Its class path has only Kafka's jars, so
 * a plugin runs on what its archive brings. Its port is that of the REST API.
 */
public final class ConnectWorker extends Server {
  /** The release of Connect that a new group runs. */
  public static final String RELEASE =
      System.getProperty("walhouse.connect", KafkaInstallation.RELEASE);

  private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";

  /** What the workers of one group have in common. Each {@link #start} adds a worker to it. */
  public record Group(
      KafkaBroker broker,
      String id,
      List<Path> archives,
      String release,
      Map<String, String> settings,
      List<String> jvmFlags) {
    /** Another release of Connect, from 3.6 on. */
    public Group withRelease(String other) {
      return new Group(broker, id, archives, other, settings, jvmFlags);
    }

    /** Worker settings over the kit's own. */
    public Group withSettings(Map<String, String> other) {
      return new Group(broker, id, archives, release, other, jvmFlags);
    }

    public Group withJvmFlags(String... other) {
      return new Group(broker, id, archives, release, settings, List.of(other));
    }

    public ConnectWorker start() {
      var directory = new ScratchDirectory("connect");
      int port = Ports.free();
      Path plugins = directory.path().resolve("plugins");
      Unchecked.run(() -> Files.createDirectory(plugins));
      archives.forEach(archive -> Unchecked.run(() -> install(archive, plugins)));
      String config = "worker.properties";
      KafkaInstallation.write(directory.path().resolve(config), configuration(port, plugins));
      List<String> command =
          new KafkaInstallation("connect-runtime", release)
              .command(
                  directory.path(),
                  jvmFlags,
                  "org.apache.kafka.connect.cli.ConnectDistributed",
                  config);
      return started(
          new ConnectWorker(directory, port, new LocalDaemon(directory.path(), command)));
    }

    private Map<String, String> configuration(int port, Path plugins) {
      var all = new HashMap<String, String>();
      all.put("bootstrap.servers", broker.bootstrapServers());
      all.put("group.id", id);
      all.put("listeners", "http://" + Ports.HOST + ":" + port);
      all.put("plugin.path", plugins.toString());
      all.put("plugin.discovery", "service_load");
      all.put("key.converter", JSON);
      all.put("value.converter", JSON);
      for (String store : List.of("config", "offset", "status")) {
        all.put(store + ".storage.topic", id + "-" + store);
        all.put(store + ".storage.replication.factor", "1");
      }
      all.put("offset.storage.partitions", "1");
      all.put("status.storage.partitions", "1");
      all.put("offset.flush.interval.ms", "1000");
      // So that the tasks of a killed worker move in seconds, not minutes.
      all.put("scheduled.rebalance.max.delay.ms", "0");
      all.put("session.timeout.ms", "6000");
      all.put("heartbeat.interval.ms", "1000");
      all.put("consumer.session.timeout.ms", "6000");
      all.put("consumer.heartbeat.interval.ms", "1000");
      all.putAll(settings);
      return all;
    }
  }

  private ConnectWorker(ScratchDirectory directory, int port, Daemon daemon) {
    super(directory, port, daemon);
  }

  /** A new group whose workers have these plugins: zips to unpack, jars or directories. */
  public static Group group(KafkaBroker broker, Path... archives) {
    return new Group(broker, UniqueNames.unique(), List.of(archives), RELEASE, Map.of(), List.of());
  }

  /**
   * A module's plugin archive: in the folder {@code walhouse.plugins}, else as this checkout has
   * built it.
   */
  public static Path archive(String module) {
    Path built = Path.of(Files.exists(Path.of(module)) ? "." : "..", module, "target");
    Path target = Path.of(System.getProperty("walhouse.plugins", built.toString()));
    return Unchecked.get(
        () -> {
          try (Stream<Path> files = Files.list(target)) {
            return files
                .filter(file -> file.getFileName().toString().matches(".*" + module + ".*\\.zip"))
                .findFirst()
                .orElseThrow(
                    () -> new IllegalStateException(target + " has no zip: run mvn package"));
          }
        });
  }

  /** The directory of any release of Debezium's own Postgres plugin, as a cluster may have it. */
  public static Path stockDebezium(String release) {
    return Installer.maven(
        "debezium-" + release, List.of("io.debezium:debezium-connector-postgres:" + release));
  }

  /** The only worker of a new group. */
  public static ConnectWorker start(KafkaBroker broker, Path... archives) {
    return group(broker, archives).start();
  }

  public ConnectRest rest() {
    return new ConnectRest("http://" + host() + ":" + port());
  }

  @Override
  void probe() {
    rest().get("/connectors");
    // This tells whether the worker has joined its group, on releases from 3.9 on.
    ConnectRest.Response health = rest().send("GET", "/health", "");
    if (health.status() != 404) {
      health.orThrow();
    }
  }

  private static void install(Path archive, Path plugins) throws IOException {
    if (!archive.toString().endsWith(".zip")) {
      // The directories that Maven has filled all have one name.
      Files.createSymbolicLink(
          plugins.resolve(UniqueNames.unique() + archive.getFileName()), archive.toAbsolutePath());
    } else {
      unzip(archive, plugins.resolve(archive.getFileName() + ".d"));
    }
  }

  private static void unzip(Path archive, Path directory) throws IOException {
    try (var zip = new ZipFile(archive.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (!entry.isDirectory()) {
          Path file = directory.resolve(entry.getName());
          Files.createDirectories(file.getParent());
          Files.copy(zip.getInputStream(entry), file);
        }
      }
    }
  }
}
