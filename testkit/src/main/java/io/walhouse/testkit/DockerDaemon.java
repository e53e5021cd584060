package io.walhouse.testkit;

import com.github.dockerjava.api.command.InspectContainerResponse.ContainerState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.MountableFile;

/**
 * A server in a container. It shares the host's network and gets a copy of the server's directory
 * at the same path, so that addresses and configuration are those of a local process.
 */
final class DockerDaemon implements Daemon {
  static final boolean AVAILABLE = detect();

  private final GenericContainer<?> container;

  DockerDaemon(String image, String user, Path directory, List<String> command) {
    container = new GenericContainer<>(image);
    container.setNetworkMode("host");
    container.setWorkingDirectory(directory.toString());
    container.withCopyFileToContainer(
        MountableFile.forHostPath(directory, 0777), directory.toString());
    container.setCommand(command.subList(1, command.size()).toArray(String[]::new));
    container.withCreateContainerCmdModifier(
        create -> create.withUser(user).withEntrypoint(command.get(0)));
  }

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

  @Override
  public void launch() {
    if (container.getContainerId() == null) {
      container.start();
    } else {
      container.getDockerClient().startContainerCmd(container.getContainerId()).exec();
    }
  }

  @Override
  public void kill() {
    if (isAlive()) {
      signal("KILL");
      Waits.await("the container's end").until(() -> !isAlive());
    }
  }

  @Override
  public void signal(String name) {
    container
        .getDockerClient()
        .killContainerCmd(container.getContainerId())
        .withSignal(name)
        .exec();
  }

  @Override
  public boolean isAlive() {
    return container.isRunning();
  }

  @Override
  public long pid() {
    ContainerState state = container.getCurrentContainerInfo().getState();
    return Objects.requireNonNull(state.getPidLong());
  }

  @Override
  public String output() {
    return container.getLogs();
  }

  @Override
  public void close() {
    container.stop();
  }
}
