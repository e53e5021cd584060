package io.walhouse.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.clickhouse.ClickHouseContainer;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.postgresql.PostgreSQLContainer;
import org.testcontainers.redpanda.RedpandaContainer;

/**
 * The servers as Testcontainers' modules, for a machine with a Docker engine.
 *
 * <p>Tests restart a server on its port, and servers connect to each other on loopback. Docker's
 * random ports allow neither. So Postgres and ClickHouse share the host's network, and tell their
 * module that port as the mapped one. Redpanda connects to nobody, and gets a fixed binding.
 */
final class Containers {
  static final boolean AVAILABLE = detect();

  private static final int REDPANDA_PORT = 9092;

  private Containers() {}

  private static boolean detect() {
    String chosen = System.getProperty("walhouse.servers");
    if (chosen != null) {
      return chosen.equals("docker");
    }
    // Testcontainers takes seconds to give up, so ask it only where an engine may listen.
    // Elsewhere than on Linux, the host's network is not open to containers by default.
    return System.getProperty("os.name").equals("Linux")
        && (System.getenv("DOCKER_HOST") != null || Files.exists(Path.of("/var/run/docker.sock")))
        && DockerClientFactory.instance().isDockerAvailable();
  }

  /** The image creates the data, and then runs the script in the directory. */
  static Daemon postgres(String release, Path directory, int port, String configure) {
    return new ContainerDaemon(
        postgresModule(release, directory, port)
            .withEnv("POSTGRES_INITDB_ARGS", PostgresInstallation.INITDB_OPTIONS)
            .withCopyToContainer(
                Transferable.of(configure), "/docker-entrypoint-initdb.d/configure.sh")
            // The module's own command would overrule a test's fsync setting.
            .withCommand("postgres"));
  }

  /** The image cannot make a standby, so the script does that and runs the server. */
  static Daemon postgresStandby(String release, Path directory, int port, String script) {
    return new ContainerDaemon(
        postgresModule(release, directory, port)
            .withCommand("sh", "-ec", script)
            .waitingFor(Wait.forLogMessage(".*ready to accept read.only connections.*\\s", 1)));
  }

  private static PostgreSQLContainer postgresModule(String release, Path directory, int port) {
    var container =
        new PostgreSQLContainer("postgres:" + release) {
          @Override
          public Integer getMappedPort(int original) {
            return port;
          }
        };
    shareWithHost(container, directory);
    return container
        .withUsername(PostgresServer.USER)
        .withPassword(PostgresServer.PASSWORD)
        .withDatabaseName("postgres")
        .withEnv("PGDATA", directory.resolve("data").toString())
        .withEnv("PGPORT", String.valueOf(port));
  }

  /** The configuration file names the port and the users. */
  static Daemon clickHouse(Path configuration, Path directory, int httpPort) {
    var container =
        new ClickHouseContainer("clickhouse/clickhouse-server:26.7") {
          @Override
          public Integer getMappedPort(int original) {
            return httpPort;
          }
        };
    shareWithHost(container, directory);
    return new ContainerDaemon(
        container
            // To create a database, the image would first run a temporary server on the same port.
            .withDatabaseName("")
            .withEnv("CLICKHOUSE_CONFIG", configuration.toString()));
  }

  static Daemon redpanda(int port) {
    var container =
        new RedpandaContainer("redpandadata/redpanda:v25.2.1") {
          /** At each start the module's entry point waits for a file, which Redpanda rewrites. */
          void configureAgain() {
            containerIsStarting(getContainerInfo());
          }
        };
    container.setExposedPorts(List.of(REDPANDA_PORT));
    container.setPortBindings(List.of(Ports.HOST + ":" + port + ":" + REDPANDA_PORT));
    return new ContainerDaemon(container, container::configureAgain);
  }

  /** Testcontainers has no module for NATS. */
  static Daemon nats(Path directory, List<String> command) {
    GenericContainer<?> container = new GenericContainer<>("nats:2.9-alpine");
    shareWithHost(container, directory);
    container.setCommand(command.toArray(String[]::new));
    return new ContainerDaemon(container);
  }

  /** The addresses and files are then those of a local process, so snapshots work the same way. */
  private static void shareWithHost(GenericContainer<?> container, Path directory) {
    String user = Shell.giveToUnprivilegedUser(directory);
    container.setNetworkMode("host");
    container.setExposedPorts(List.of());
    container.withFileSystemBind(directory.toString(), directory.toString(), BindMode.READ_WRITE);
    container.setWorkingDirectory(directory.toString());
    container.withCreateContainerCmdModifier(create -> create.withUser(user));
  }
}
